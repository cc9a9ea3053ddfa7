/* One HTTP exchange, on a connection that is kept for the next. libcurl is loaded by the first. Any thread
 * may call. */
#pragma once

#include "common/message.h"

typedef struct {
    const char *url;       /* sent as it is */
    char *const *headers;  /* "name:value", NULL-terminated */
    gboolean head;         /* HEAD instead of GET */
    gsize limit;           /* of the body */
    const char *ca_bundle; /* NULL: the system's */
} RlsHttpRequest;

typedef struct {
    long status;                          /* 0 if no answer came */
    GString *body;                        /* as much as arrived */
    char *etag, *range, *length, *region; /* headers, or NULL */
    const char *fault;                    /* why the answer is not whole, or NULL */
    gboolean transient;                   /* the fault is worth another try */
} RlsHttpResponse;

/* Fails only if libcurl cannot be used. Follows no redirect. */
gboolean rls_http_send(const RlsHttpRequest *request, RlsHttpResponse *response, GError **error);
void rls_http_response_clear(RlsHttpResponse *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RlsHttpResponse, rls_http_response_clear)
