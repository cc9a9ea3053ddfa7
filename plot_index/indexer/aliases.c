/* Links can give one file two paths. It is indexed under one of them. */
#include <sys/stat.h>

#include "plot_index/indexer/indexer-private.h"

/* NULL for a file with hard links, each of which counts by itself. */
static char *dup_identity(const char *path)
{
    struct stat info;
    if (rls_source_is_remote(path) || stat(path, &info) != 0 || info.st_nlink != 1)
        return NULL;
    return g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, (guint64)info.st_dev,
                           (guint64)info.st_ino);
}

static gboolean is_new(const RlsFile *file)
{
    return file->state == RLS_FILE_CHANGED && !file->reader;
}

/* Those that the index knows come first. */
static int compare_files(gconstpointer first, gconstpointer second)
{
    const RlsFile *a = *(RlsFile *const *)first, *b = *(RlsFile *const *)second;
    return is_new(a) != is_new(b) ? is_new(a) - is_new(b) : g_strcmp0(a->path, b->path);
}

/* Drops each new file that this pass has also found by another path. Returns the identities of the others. */
static GHashTable *drop_aliases(RlsIndexer *self, GHashTable *new_stamps)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, self->files);
    for (RlsFile *file = NULL; g_hash_table_iter_next(&iter, NULL, (gpointer *)&file);)
        if (file->state != RLS_FILE_VANISHED &&
            g_hash_table_contains(new_stamps, rls_stamp_skip_revision(file->stamp)))
            g_ptr_array_add(files, file);
    g_ptr_array_sort(files, compare_files);
    GHashTable *identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < files->len; i++) {
        const RlsFile *file = files->pdata[i];
        char *identity = dup_identity(file->path);
        if (identity && !g_hash_table_add(identities, identity) && is_new(file))
            g_hash_table_remove(self->files, file->path);
    }
    return identities;
}

void rls_indexer_resolve_aliases(RlsIndexer *self)
{
    /* One walk never lists a file twice. */
    if (self->roots->len < 2 && !rls_db_run(self->db, "SELECT 1 FROM roots WHERE path != ? LIMIT 1", "s",
                                            self->roots->len ? self->roots->pdata[0] : NULL))
        return;
    /* Only a file with the stamp of a new one can be the same. */
    g_autoptr(GHashTable) new_stamps = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, self->files);
    for (RlsFile *file = NULL; g_hash_table_iter_next(&iter, NULL, (gpointer *)&file);)
        if (is_new(file))
            g_hash_table_add(new_stamps, (gpointer)rls_stamp_skip_revision(file->stamp));
    if (g_hash_table_size(new_stamps) == 0)
        return;
    g_autoptr(GHashTable) identities = drop_aliases(self, new_stamps);
    /* A file that the index knows by a path outside this pass is forgotten there. */
    sqlite3_stmt *row = rls_db_query(self->db, "SELECT * FROM files WHERE reader NOT NULL", "");
    while (rls_db_next(self->db, row)) {
        const char *path = rls_db_text(row, "path");
        if (!g_hash_table_contains(new_stamps, rls_stamp_skip_revision(rls_db_text(row, "stamp"))) ||
            g_hash_table_contains(self->files, path))
            continue;
        g_autofree char *identity = dup_identity(path);
        if (identity && g_hash_table_contains(identities, identity))
            rls_indexer_add_known(self, row);
    }
}
