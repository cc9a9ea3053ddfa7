/* A range of one object's bytes. */
#pragma once

#include "common/message.h"

typedef struct {
    gint64 offset;
    GString *bytes;
    char *etag;  /* of the object; NULL if not known */
    gint64 size; /* of the object; 0 if not known */
} RlsS3Block;

/* Gets length bytes at the block's offset, or as many as the object has there, from the version that has the
 * block's etag and size, where known. Sets the other fields. */
gboolean rls_s3_block_fetch(RlsS3Block *self, const char *path, gint64 length, GError **error);
void rls_s3_block_clear(RlsS3Block *self);
