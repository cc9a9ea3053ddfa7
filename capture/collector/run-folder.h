/* The files that the collector writes. A thread of their own does the writing, from a bounded queue, so a
 * slow disk does not keep the rings from being emptied. Any thread may call these functions.
 *
 * Scripts often clear their log folder. Files therefore stay open, and are put back from there. That waits
 * until the job has made the folder again or has ended, as it would trip a script that is still removing the
 * folder, or about to make it. On NFS an open file would itself make the removal fail, so there the files
 * start afresh.
 */
#pragma once

#include <glib.h>

typedef struct RlsRunFolder RlsRunFolder;
typedef struct RlsRunFile RlsRunFile;

/* notify is an eventfd, which is written whenever a sync is done. */
RlsRunFolder *rls_run_folder_new(const char *path, int notify);
/* Only once everything is synced. */
void rls_run_folder_free(RlsRunFolder *self);

/* The writer calls chore at every sync, before that counts as done. may_restore is as set below. */
void rls_run_folder_set_chore(RlsRunFolder *self, void (*chore)(gboolean may_restore, gpointer data),
                              gpointer data);

/* Names are relative to the folder. */
gboolean rls_run_folder_has(RlsRunFolder *self, const char *name);
/* Creates a file that begins with preamble, which it takes. NULL if the name is taken. error is a box of
 * g_atomic_rc_box_new0(), or NULL. It gets the errno value of any loss, the failure to create the file
 * included. */
RlsRunFile *rls_run_folder_claim(RlsRunFolder *self, const char *name, GBytes *preamble, gint *error);
/* Takes the bytes. They are written whole or not at all, so later ones can follow if space comes back. */
void rls_run_file_append(RlsRunFile *file, GBytes *bytes);
void rls_run_file_close(RlsRunFile *file);

/* Starts writing what is queued and, with restore_now, puts deleted files back at once. Returns a ticket. */
guint64 rls_run_folder_sync(RlsRunFolder *self, gboolean restore_now);
gboolean rls_run_folder_is_synced(RlsRunFolder *self, guint64 ticket);
/* Writes and restores everything. FALSE if the disk has not finished after a minute. */
gboolean rls_run_folder_await_sync(RlsRunFolder *self);
/* After rls-prof has finished, whoever moves or removes the folder means it. */
void rls_run_folder_set_restoring(RlsRunFolder *self, gboolean restoring);
/* How many files were deleted and could not be put back whole. */
guint rls_run_folder_count_deleted(RlsRunFolder *self);
