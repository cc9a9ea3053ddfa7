/* Lists the objects under a path in S3. A prefix counts as a folder: s3://b/run does not take in s3://b/run2.
 */
#pragma once

#include "common/message.h"

/* stamp is "SIZE:..." and changes whenever the object does. Both texts last for the call. */
typedef void (*RlsS3ObjectFunc)(const char *path, const char *stamp, gpointer data);

/* The path without slashes at its end. Fails unless it is an object or has objects under it. */
char *rls_s3_resolve(const char *path, gboolean *is_folder, GError **error);
/* root comes from rls_s3_resolve(). Passes over hidden names and *.tmp. */
gboolean rls_s3_walk(const char *root, RlsS3ObjectFunc visit, gpointer data, GError **error);
