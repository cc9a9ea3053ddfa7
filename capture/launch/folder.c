#include "capture/launch/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "capture/channel/environment.h"
#include "common/live-file.h"
#include "common/message.h"
#include "common/output.h"

#define DEFAULT_PARENT "rls-out"
#define DIRECTORY_FLAG "--rlscope-directory"
#define WALK_DESCRIPTORS 16

const char *rls_folder_find_in_command(char **command)
{
    const char *found = NULL;
    for (char **word = command + 1; *word; word++) {
        if (g_str_equal(*word, DIRECTORY_FLAG))
            found = word[1];
        else if (g_str_has_prefix(*word, DIRECTORY_FLAG "="))
            found = *word + strlen(DIRECTORY_FLAG "=");
    }
    return found;
}

/* "train" for "python -u src/train.py". */
static char *name_program(char **command)
{
    for (char **word = command; *word; word++) {
        if (g_str_has_suffix(*word, ".py") || g_str_has_suffix(*word, ".sh")) {
            char *name = g_path_get_basename(*word);
            *strrchr(name, '.') = '\0';
            return name;
        }
    }
    return g_path_get_basename(command[0]);
}

const char *rls_folder_get_parent(const char *output)
{
    return output ? output : DEFAULT_PARENT;
}

char *rls_folder_make_fresh(char **command, GError **error)
{
    g_autofree char *program = name_program(command);
    if (!rls_make_folders(DEFAULT_PARENT)) {
        rls_fail_errno(error, DEFAULT_PARENT, "create");
        return NULL;
    }
    for (guint number = 1;; number++) {
        g_autofree char *path = g_strdup_printf(DEFAULT_PARENT "/%.200s-%u", program, number);
        if (mkdir(path, 0777) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST) {
            rls_fail_errno(error, path, "create");
            return NULL;
        }
    }
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

static int find_foreign_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type,
                              struct FTW *place G_GNUC_UNUSED)
{
    return type != FTW_D && !g_regex_match_simple("\\.rls$|/utilization_[0-9]+\\.tsv$|/(" RLS_UNFLUSHED_FOLDER
                                                  "|" RLS_PROBLEMS_FOLDER "|\\.names|" RLS_LIVE_FOLDER
                                                  "|" RLS_HOSTS_FOLDER ")/([^/]+/)?[^/]+$",
                                                  path, G_REGEX_RAW, 0);
}

gboolean rls_folder_remove(const char *path, GError **error)
{
    return nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
           rls_fail_errno(error, path, "remove");
}

/* Adds the run to to_remove if it must make way. */
static gboolean check_earlier_run(const char *root, const char *name, gboolean planned, RlsEarlier earlier,
                                  const json_t *record, GPtrArray *to_remove, GError **error)
{
    if (earlier == RLS_EARLIER_REFUSE) {
        g_set_error(
            error, RLS_ERROR, RLS_ERROR_USAGE,
            "%s: already holds results (%s); add --resume to finish them or --replace to remove them, or "
            "choose another folder with -o",
            root, name);
        return FALSE;
    }
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autoptr(GError) fault = NULL;
    g_autoptr(json_t) before = rls_record_load(path, &fault);
    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return FALSE;
    }
    /* A full disk can leave a run of ours with no record. */
    if (!before && nftw(path, find_foreign_entry, WALK_DESCRIPTORS, FTW_PHYS) != 0)
        return !planned ||
               rls_fail(error, "%s: was not made by rls-prof; move it, or choose another folder with -o",
                        path);

    gboolean keep = earlier == RLS_EARLIER_RESUME && (!planned || rls_record_is_ok(before));
    const char *difference =
        keep && rls_record_is_ok(before) ? rls_record_find_difference(record, before) : NULL;
    if (difference) {
        g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                    "%s: cannot resume, as the %s in its run.json is not this one; use --replace, or choose "
                    "another folder with -o",
                    path, difference);
        return FALSE;
    }
    if (!keep)
        g_ptr_array_add(to_remove, g_steal_pointer(&path));
    return TRUE;
}

gboolean rls_folder_fail_busy(const char *path, GError **error)
{
    return rls_fail(error, "%s: another rls-prof is recording here; wait, or choose another folder with -o",
                    path);
}

gboolean rls_folder_lock(const char *path, RlsFolderLock *lock, GError **error)
{
    if (!rls_make_folders(path) || access(path, W_OK) != 0)
        return rls_fail_errno(error, path, "write");
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return *lock < 0 || flock(*lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           rls_folder_fail_busy(path, error);
}

gboolean rls_folder_prepare(const char *path, char **planned, RlsEarlier earlier, const json_t *record,
                            GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    if (!folder)
        return FALSE;
    g_autoptr(GPtrArray) to_remove = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder));) {
        gboolean is_planned = g_strv_contains((const char *const *)planned, name);
        if (g_regex_match_simple("^config_.+_repetition_[0-9]+$", name, G_REGEX_RAW, 0) &&
            !check_earlier_run(path, name, is_planned, earlier, record, to_remove, error))
            return FALSE;
    }
    for (guint i = 0; i < to_remove->len; i++)
        if (!rls_folder_remove(to_remove->pdata[i], error))
            return FALSE;
    return TRUE;
}
