/* The output folder, and the results that it already holds. */
#pragma once

#include <unistd.h>

#include "capture/launch/record.h"

typedef enum {
    RLS_EARLIER_REFUSE,
    RLS_EARLIER_RESUME,  /* keep the runs that succeeded */
    RLS_EARLIER_REPLACE, /* remove every run that rls-prof made */
} RlsEarlier;

/* The value of the command's own --rlscope-directory, or NULL. */
const char *rls_folder_find_in_command(char **command);
/* The output folder or, for NULL, the one in which fresh folders are made. */
const char *rls_folder_get_parent(const char *output);
/* Makes rls-out/PROGRAM-N for the first N that is free. */
char *rls_folder_make_fresh(char **command, GError **error);
/* A lock against other calls of rls-prof on this host. -1 holds nothing. */
typedef int RlsFolderLock;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(RlsFolderLock, close, -1)
/* Makes the folder, and locks it. */
gboolean rls_folder_lock(const char *path, RlsFolderLock *lock, GError **error);
/* Deals with earlier runs, so that of the planned ones, named by their folders, only those to be skipped
 * exist. Removes nothing if it fails a check. */
gboolean rls_folder_prepare(const char *path, char **planned, RlsEarlier earlier, const json_t *record,
                            GError **error);
/* Says that another rls-prof holds the folder, and returns FALSE. */
gboolean rls_folder_fail_busy(const char *path, GError **error);
/* Removes it with all that it holds. */
gboolean rls_folder_remove(const char *path, GError **error);
