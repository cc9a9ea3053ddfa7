/* Opening and committing an index. */
#include <stdio.h>
#include <string.h>

#include "plot_index/store/schema-private.h"

#define APPLICATION_ID 1380733769 /* "RLSI" */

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

static gboolean check_version(RlsDb *db, GError **error)
{
    gint64 application = rls_db_run(db, "PRAGMA application_id", "");
    gint64 version = rls_db_run(db, "PRAGMA user_version", "");
    if (!rls_db_check(db, error))
        return FALSE;
    if (application != APPLICATION_ID)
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
    return check_version(db, error) ? g_steal_pointer(&db) : NULL;
}

RlsDb *rls_store_open_for_writing(const char *path, const char *shown_as, GError **error)
{
    g_autoptr(RlsDb) db = rls_db_open(path, shown_as, TRUE, error);
    if (!db)
        return NULL;
    /* A new index has nothing that a power cut could take, so one sync at the end does for SQLite's four. */
    if (rls_db_run(db, "PRAGMA page_count", "") == 0)
        rls_db_script(db, "PRAGMA synchronous = OFF");
    /* Changes stay in memory up to 64 MiB, and until they spill, readers are not locked out. */
    rls_db_begin(db, "PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY; BEGIN IMMEDIATE");
    if (is_blank(db)) {
        rls_db_script(db, "PRAGMA application_id = " G_STRINGIFY(
                              APPLICATION_ID) ";"
                                              "PRAGMA user_version = " G_STRINGIFY(RLS_INDEX_VERSION));
        rls_schema_create(db);
    }
    return check_version(db, error) ? g_steal_pointer(&db) : NULL;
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
