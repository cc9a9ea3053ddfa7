#include "plot_index/store/checkpoints.h"

GHashTable *rls_checkpoints_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
}

gboolean rls_store_prune_checkpoints(RlsDb *db)
{
    rls_db_run(db, "DELETE FROM checkpoints WHERE path NOT IN (SELECT path FROM files)", "");
    return rls_db_run(db, "SELECT 1 FROM checkpoints LIMIT 1", "") != 0;
}

#define OF_UNIT " FROM checkpoints WHERE path IN (SELECT path FROM files WHERE reader = ? AND unit_path = ?)"

GHashTable *rls_store_take_checkpoints(RlsDb *db, const char *reader, const char *unit_path)
{
    GHashTable *checkpoints = rls_checkpoints_new();
    for (sqlite3_stmt *row = rls_db_query(db, "SELECT path, state" OF_UNIT, "ss", reader, unit_path);
         rls_db_next(db, row);) {
        const void *state = sqlite3_column_blob(row, 1);
        g_hash_table_insert(checkpoints, g_strdup(rls_db_text(row, "path")),
                            g_bytes_new(state, sqlite3_column_bytes(row, 1)));
    }
    rls_db_run(db, "DELETE" OF_UNIT, "ss", reader, unit_path);
    return checkpoints;
}

void rls_store_save_checkpoints(RlsDb *db, GHashTable *checkpoints)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, checkpoints);
    for (gpointer path = NULL, state = NULL; g_hash_table_iter_next(&iter, &path, &state);) {
        sqlite3_stmt *insert = rls_db_query(db, "REPLACE INTO checkpoints VALUES(?, ?)", "s", path);
        if (insert)
            sqlite3_bind_blob64(insert, 2, g_bytes_get_data(state, NULL), g_bytes_get_size(state),
                                SQLITE_TRANSIENT);
        rls_db_finish(db, insert);
    }
}

gint64 rls_store_measure_checkpoint(RlsDb *db, const char *path)
{
    return rls_db_run(db, "SELECT length(state) FROM checkpoints WHERE path = ?", "s", path);
}
