/* Opening and committing an index. */
#include <stdio.h>
#include <string.h>

#include "plot_index/store/backup.h"
#include "plot_index/store/schema-private.h"
#include "plot_index/store/upgrade.h"

const char *rls_store_choose_path(const char *given)
{
    const char *set = g_getenv("RLS_INDEX");
    return given ? given : set && *set ? set : RLS_DEFAULT_INDEX;
}

gboolean rls_store_recognise(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char head[sizeof magic];
    FILE *file = fopen(path, "rbe");
    gboolean found = file && fread(head, sizeof head, 1, file) == 1 && memcmp(head, magic, sizeof head) == 0;
    if (file)
        fclose(file);
    return found;
}

static gboolean is_blank(RlsDb *db)
{
    return rls_db_run(db, "SELECT count(*) FROM sqlite_master", "") == 0;
}

static gint64 get_version(RlsDb *db)
{
    return rls_db_run(db, "PRAGMA user_version", "");
}

static gboolean check_version(RlsDb *db, GError **error)
{
    gint64 application = rls_db_run(db, "PRAGMA application_id", "");
    gint64 version = get_version(db);
    if (!rls_db_check(db, error))
        return FALSE;
    if (application != RLS_APPLICATION_ID || version < 1)
        return rls_fail(error,
                        "%s: is another program's database, not an rls index; name another with --index",
                        rls_db_get_name(db));
    if (version > RLS_INDEX_VERSION)
        return rls_fail(error,
                        "%s: is an index of format version %" G_GINT64_FORMAT
                        ", and this rls reads up to %d; upgrade rls",
                        rls_db_get_name(db), version, RLS_INDEX_VERSION);
    return TRUE;
}

RlsDb *rls_store_open_for_reading(const char *path, GError **error)
{
    g_autoptr(RlsDb) db = rls_db_open(path, path, FALSE, error);
    if (!db)
        return NULL;
    rls_db_begin(db, "PRAGMA temp_store = MEMORY; BEGIN; PRAGMA schema_version");
    /* What a first rls-index leaves when it is killed. */
    if (is_blank(db) && rls_db_check(db, NULL))
        return rls_store_open_for_writing(NULL, path, error);
    if (!check_version(db, error))
        return NULL;
    if (get_version(db) == RLS_INDEX_VERSION)
        return g_steal_pointer(&db);
    g_autoptr(RlsDb) copy = rls_db_copy(db, NULL, error);
    if (!copy)
        return NULL;
    rls_db_script(copy, "PRAGMA temp_store = MEMORY; BEGIN");
    rls_upgrade_run(copy, get_version(copy));
    rls_db_script(copy, "COMMIT; BEGIN"); /* rls_db_copy() needs a connection that is not writing */
    return rls_db_check(copy, error) ? g_steal_pointer(&copy) : NULL;
}

/* Commits, so that the upgrade stands whatever becomes of the caller's own changes. */
static gboolean upgrade_in_place(RlsDb *db, const char *path, GError **error)
{
    gint64 version = get_version(db);
    if (sqlite3_db_readonly(rls_db_get_handle(db), "main"))
        return rls_fail(error,
                        "%s: is a read-only index of format version %" G_GINT64_FORMAT
                        ", so it cannot be upgraded; "
                        "merge it into another with rls-index --index NEW.db %s",
                        path, version, path);
    g_autofree char *backup = rls_backup_make(path, error);
    if (!backup)
        return FALSE;
    rls_upgrade_run(db, version);
    if (!rls_store_commit(db, FALSE, error)) {
        remove(backup); /* the index is as it was */
        return FALSE;
    }
    rls_note("upgraded %s from format version %" G_GINT64_FORMAT " to %d; the old index is now %s", path,
             version, RLS_INDEX_VERSION, backup);
    return TRUE;
}

RlsDb *rls_store_open_for_writing(const char *path, const char *shown_as, GError **error)
{
    g_autoptr(RlsDb) db = rls_db_open(path, shown_as, TRUE, error);
    if (!db)
        return NULL;
    /* A new index has nothing to lose in a power cut, so one sync at the end replaces SQLite's four. */
    if (rls_db_run(db, "PRAGMA page_count", "") == 0)
        rls_db_script(db, "PRAGMA synchronous = OFF");
    /* Changes stay in memory up to 64 MiB, and until they spill, readers are not locked out. */
    rls_db_begin(db, "PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY; BEGIN IMMEDIATE");
    if (is_blank(db))
        rls_schema_create(db);
    if (!check_version(db, error))
        return NULL;
    if (get_version(db) == RLS_INDEX_VERSION)
        return g_steal_pointer(&db);
    return upgrade_in_place(db, path, error) ? rls_store_open_for_writing(path, shown_as, error) : NULL;
}

gboolean rls_store_commit(RlsDb *db, gboolean changed, GError **error)
{
    if (changed)
        rls_schema_derive(db);
    rls_db_script(db, "COMMIT");
    if (rls_db_run(db, "PRAGMA synchronous", "") == 0)
        rls_db_sync(db);
    return rls_db_check(db, error);
}
