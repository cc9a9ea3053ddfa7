/* Lists the files under a path, on disk or at s3://BUCKET/PREFIX. */
#pragma once

#include "common/message.h"

typedef struct {
    /* stamp is "SIZE:..." and changes whenever the file may have. Both texts last for the call. */
    void (*file)(const char *path, const char *stamp, gpointer data);
    /* A folder that could not be listed: nothing is known of what it holds. */
    void (*fault)(const char *path, const GError *error, gpointer data);
    gpointer data;
} RlsWalkHandler;

/* The absolute path, without links, that files under it are known by. Fails unless it is a file or folder. */
char *rls_walk_resolve(const char *path, gboolean *is_folder, GError **error);
/* The stamp of a local file, or NULL if there is no such file. */
char *rls_walk_dup_stamp(const char *path);
/* root comes from rls_walk_resolve(). Passes over hidden names, *.tmp and all but plain files. Follows a link
 * only to what is not listed otherwise. */
void rls_walk(const char *root, const RlsWalkHandler *handler);
