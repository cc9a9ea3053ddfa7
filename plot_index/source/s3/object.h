/* One version of an object, read from front to back while other threads fetch what comes next. */
#pragma once

#include "common/message.h"

typedef struct RlsS3Object RlsS3Object;

/* For the bytes from offset to end, or to the object's own end if that comes first. Fetches the first few. */
RlsS3Object *rls_s3_object_open(const char *path, gint64 offset, gint64 end, GError **error);
void rls_s3_object_free(RlsS3Object *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsS3Object, rls_s3_object_free)

/* As pread(), but offset must lie within or right after what the last call gave. */
gssize rls_s3_object_read(RlsS3Object *self, void *buffer, gsize size, gint64 offset, GError **error);
gint64 rls_s3_object_get_size(const RlsS3Object *self);
