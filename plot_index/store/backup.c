#include "plot_index/store/backup.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plot_index/store/db.h"

static guint64 find_latest(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *prefix = g_strconcat(name, ".bak.", NULL);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    guint64 latest = 0, number = 0;
    for (const char *entry; dir && (entry = g_dir_read_name(dir));)
        if (g_str_has_prefix(entry, prefix) &&
            g_ascii_string_to_unsigned(entry + strlen(prefix), 10, 1, G_MAXUINT32, &number, NULL))
            latest = MAX(latest, number);
    return latest;
}

static char *dup_name(const char *path, guint64 number)
{
    return g_strdup_printf("%s.bak.%" G_GUINT64_FORMAT, path, number);
}

/* Locks the index for as long as *lock lives. That waits for other writers and rolls back a killed one, whose
 * journal would otherwise be applied to the next file of this name. A damaged file is left as it is. */
static gboolean lock_index(const char *path, RlsDb **lock, GError **error)
{
    if ((*lock = rls_db_open(path, path, FALSE, NULL)))
        rls_db_begin(*lock, "BEGIN IMMEDIATE");
    if (*lock && sqlite3_errcode(rls_db_get_handle(*lock)) == SQLITE_BUSY)
        return rls_db_check(*lock, error);
    g_autofree char *journal = g_strconcat(path, "-journal", NULL);
    unlink(journal);
    return TRUE;
}

/* A hard link leaves the index at path meanwhile. Where the file system has no links, it is renamed. */
static gboolean set_aside(const char *path, const char *aside, GError **error)
{
    return link(path, aside) == 0 || rename(path, aside) == 0 || rls_fail_errno(error, aside, "write");
}

gboolean rls_backup_replace(const char *path, RlsOutput *fresh, char **backup, GError **error)
{
    g_autoptr(RlsDb) lock = NULL;
    if (!lock_index(path, &lock, error))
        return FALSE;
    *backup = g_file_test(path, G_FILE_TEST_EXISTS) ? dup_name(path, find_latest(path) + 1) : NULL;
    return (!*backup || set_aside(path, *backup, error)) && rls_output_commit(fresh, error);
}

char *rls_backup_make(const char *path, GError **error)
{
    g_autofree char *name = dup_name(path, find_latest(path) + 1);
    /* SQLite copies nothing from a connection that is writing, as the caller's is. */
    g_autoptr(RlsDb) index = rls_db_open(path, path, FALSE, error);
    g_autoptr(RlsOutput) output = index ? rls_output_new(name, error) : NULL;
    struct stat info;
    if (output && stat(path, &info) == 0)
        chmod(rls_output_get_draft(output), (info.st_mode & 0777) | S_IWUSR);
    g_autoptr(RlsDb) copy = output ? rls_db_copy(index, rls_output_get_draft(output), error) : NULL;
    return copy && rls_output_commit(output, error) ? g_steal_pointer(&name) : NULL;
}

char *rls_backup_dup_latest(const char *path, GError **error)
{
    guint64 latest = find_latest(path);
    if (!latest)
        rls_fail(error, "%s: has no backup to put back; rls-index --replace makes one", path);
    return latest ? dup_name(path, latest) : NULL;
}

gboolean rls_backup_recover(const char *path, const char *backup, GError **error)
{
    g_autoptr(RlsDb) lock = NULL;
    if (!lock_index(path, &lock, error))
        return FALSE;
    g_autofree char *undone = g_strconcat(path, ".undone", NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        unlink(undone);
        if (!set_aside(path, undone, error))
            return FALSE;
    }
    return rename(backup, path) == 0 || rls_fail_errno(error, path, "write");
}
