/* Files that appear whole or not at all. */
#pragma once

#include <glib.h>

/* Makes the folder and any that are missing above it. On failure errno names the cause, whereas
 * g_mkdir_with_parents() can report a folder that it may not create as ENOENT. */
gboolean rls_make_folders(const char *path);

typedef struct RlsOutput RlsOutput;

/* Makes an empty temporary file beside path, and any missing folders. Refuses a path that is no plain file.
 */
RlsOutput *rls_output_new(const char *path, GError **error);
/* Where to write the content. */
const char *rls_output_get_draft(const RlsOutput *self);
/* Moves the draft into place. */
gboolean rls_output_commit(RlsOutput *self, GError **error);
/* Removes a draft that was not committed. */
void rls_output_free(RlsOutput *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsOutput, rls_output_free)
/* Removes the drafts of all threads without allocating. The process must then exit. */
void rls_output_abandon_all(void);

/* Writes content that is in memory through a draft. */
gboolean rls_output_save(const char *path, const void *data, gsize size, GError **error);
