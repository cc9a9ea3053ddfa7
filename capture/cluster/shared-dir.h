/* A shared folder through which processes on several hosts claim names and exchange JSON.
 *
 * It rests on what NFS promises since version 3: O_EXCL and rename() are atomic, and opening a file or folder
 * fetches its present state. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* The text, made valid UTF-8. */
json_t *rls_json_new_text(const char *text);
gboolean rls_json_save(const json_t *value, const char *folder, const char *name, GError **error);

/* Creates the empty file, and the folder if need be. Gives its descriptor to the one process that did, and to
 * all others -1 with errno EEXIST. Any other errno is a failure to write. */
int rls_shared_dir_claim(const char *folder, const char *name);
/* Saves TOPIC.json whole, or warns. */
void rls_shared_dir_post(const char *folder, const char *topic, const json_t *message);
/* NULL until it has been posted. */
json_t *rls_shared_dir_read(const char *folder, const char *topic);
/* When the file was last touched, by the file system's clock. 0 if it is missing or not empty. */
gint64 rls_shared_dir_get_heartbeat(const char *folder, const char *name);
/* The names in the folder that are a number and then suffix, as a set of GINT_TO_POINTER(). */
GHashTable *rls_shared_dir_list_numbers(const char *folder, const char *suffix);
