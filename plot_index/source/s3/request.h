/* A request to S3. It is signed, sent to the bucket's region, and tried again after a transient error. */
#pragma once

#include "plot_index/source/s3/http.h"

#define RLS_S3_SCHEME "s3://"
#define RLS_S3_REPLACED "was replaced while being read; try again"

typedef enum {
    RLS_S3_DONE,
    RLS_S3_RESUME, /* a part arrived, and the request now asks for the rest */
    RLS_S3_RETRY,  /* the error says why */
    RLS_S3_FAILED  /* likewise */
} RlsS3Verdict;

typedef struct RlsS3Request RlsS3Request;
struct RlsS3Request {
    const char *path;  /* s3://BUCKET[/KEY] */
    const char *query; /* encoded and sorted; if there is one, the bucket is asked and not the key */
    gboolean head;
    gint64 offset, length; /* length 0: no range */
    const char *etag;      /* that the object must still have, or NULL */
    /* Judges an answer of status 200, 206 or 416, which may be cut short. */
    RlsS3Verdict (*judge)(RlsS3Request *self, RlsHttpResponse *response, GError **error);
    gpointer data;
};

/* Errors name the path. A missing object is G_FILE_ERROR_NOENT, and a refusal G_FILE_ERROR_ACCES. */
gboolean rls_s3_send(RlsS3Request *request, GError **error);
/* The verdict on an answer with a fault. */
RlsS3Verdict rls_s3_judge_fault(const RlsHttpResponse *response, GError **error);
/* What follows the bucket and its slash. */
const char *rls_s3_get_key(const char *path);
