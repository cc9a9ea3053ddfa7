#include "plot_index/indexer/moves.h"

#include <stdlib.h>
#include <string.h>

#include "plot_index/indexer/indexer-private.h"
#include "plot_index/indexer/sql/move-paths.sql.h"
#include "plot_index/source/walk.h"

#define SAMPLE_SIZE "16"
#define COMPARED_BYTES 65536

/* A root and a few of its traces, by which it is recognised elsewhere. */
typedef struct {
    const char *path;
    GPtrArray *tails;  /* what follows path in each trace's own */
    GPtrArray *stamps; /* as rls_walk() gave them */
} Root;

static void root_clear(Root *self)
{
    g_ptr_array_unref(self->tails);
    g_ptr_array_unref(self->stamps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Root, root_clear)

static Root load_root(RlsDb *db, const char *path)
{
    Root self = {path, g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
    sqlite3_stmt *row =
        rls_db_query(db,
                     "SELECT path, stamp FROM files WHERE reader NOT NULL AND stamp != '' AND " RLS_IS_UNDER(
                         "path") " LIMIT " SAMPLE_SIZE,
                     "s", path);
    while (rls_db_next(db, row)) {
        g_ptr_array_add(self.tails, g_strdup(rls_db_text(row, "path") + strlen(path)));
        g_ptr_array_add(self.stamps, g_strdup(rls_stamp_skip_revision(rls_db_text(row, "stamp"))));
    }
    return self;
}

/* A stamp is SIZE:MTIME:CTIME. A copy has the same first field, and a file that was moved the first two. */
typedef enum {
    SAME_SIZE = 1,
    SAME_SIZE_AND_TIME = 2
} Likeness;

static char *dup_fields(const char *stamp, Likeness likeness)
{
    const char *end = strchrnul(stamp, ':');
    return g_strndup(stamp, (likeness == SAME_SIZE || !*end ? end : strchrnul(end + 1, ':')) - stamp);
}

/* Whether most of the root's sample lies at path. */
static gboolean lies_at(const Root *self, const char *path, Likeness likeness)
{
    guint found = 0;
    for (guint i = 0; i < self->tails->len; i++) {
        g_autofree char *file = g_strconcat(path, self->tails->pdata[i], NULL),
                        *stamp = rls_walk_dup_stamp(file);
        g_autofree char *now = stamp ? dup_fields(stamp, likeness) : NULL;
        g_autofree char *then = dup_fields(self->stamps->pdata[i], likeness);
        found += g_strcmp0(now, then) == 0;
    }
    return 2 * found > self->tails->len;
}

/* Whether any file of the sample that is still in place, unchanged, begins otherwise than its twin at path.
 */
static gboolean differs_from(const Root *self, const char *path)
{
    for (guint i = 0; i < self->tails->len; i++) {
        g_autofree char *own = g_strconcat(self->path, self->tails->pdata[i], NULL),
                        *twin = g_strconcat(path, self->tails->pdata[i], NULL),
                        *stamp = rls_walk_dup_stamp(own);
        if (g_strcmp0(stamp, self->stamps->pdata[i]) != 0)
            continue;
        g_autoptr(GMappedFile) a = g_mapped_file_new(own, FALSE, NULL);
        g_autoptr(GMappedFile) b = g_mapped_file_new(twin, FALSE, NULL);
        gsize size =
            a && b ? MIN(MIN(g_mapped_file_get_length(a), g_mapped_file_get_length(b)), COMPARED_BYTES) : 0;
        if (size > 0 && memcmp(g_mapped_file_get_contents(a), g_mapped_file_get_contents(b), size) != 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean is_under(const char *path, const char *folder)
{
    gsize size = folder[1] ? strlen(folder) : 0;
    return strncmp(path, folder, size) == 0 && (path[size] == '/' || !path[size]);
}

/* The path that lies to new_home as path does to old_home. */
static char *dup_rebased(const char *path, const char *old_home, const char *new_home)
{
    g_autofree char *shared = g_strdup(old_home);
    g_autoptr(GString) rebased = g_string_new(new_home);
    while (*shared == '/' && !is_under(path, shared)) {
        char *slash = strrchr(shared, '/');
        slash[slash == shared] = '\0';
        g_string_append(rebased, "/..");
    }
    g_string_append(rebased, path + (*shared == '/' && shared[1] ? strlen(shared) : 0));
    return g_canonicalize_filename(rebased->str, "/");
}

/* Where the root went if it was moved or copied together with the index, or NULL. */
static char *follow_index(const Root *root, const char *old_home, const char *home)
{
    if (old_home) {
        g_autofree char *path = g_str_equal(old_home, home) ? NULL : dup_rebased(root->path, old_home, home);
        return path && lies_at(root, path, SAME_SIZE) ? realpath(path, NULL) : NULL;
    }
    /* An index of version 1 does not say where it lay. That may have been the root, or any folder above it.
     */
    for (const char *tail = root->path; !is_under(root->path, home); tail = strchrnul(tail + 1, '/')) {
        g_autofree char *path = g_strconcat(home, tail, NULL);
        if (lies_at(root, path, SAME_SIZE))
            return realpath(path, NULL);
        if (!*tail)
            break;
    }
    return NULL;
}

typedef struct {
    char **paths;
    GHashTable *taken; /* the new paths that were found so far */
    GHashTable *files; /* those under paths, by their size, time and name; NULL until needed */
} Search;

static char *dup_file_key(const char *path, const char *stamp)
{
    g_autofree char *fields = dup_fields(stamp, SAME_SIZE_AND_TIME);
    return g_strconcat(fields, strrchr(path, '/'), NULL);
}

static void take_file(const char *path, const char *stamp, gpointer files)
{
    char *key = dup_file_key(path, stamp);
    GPtrArray *alike = g_hash_table_lookup(files, key);
    if (alike)
        g_free(key);
    else
        g_hash_table_insert(files, key, alike = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(alike, g_strdup(path));
}

/* The indexer reports these when it walks the same paths. */
static void ignore_fault(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED const GError *error,
                         G_GNUC_UNUSED gpointer data)
{
}

static void list_files(Search *self)
{
    self->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (char **path = self->paths; *path; path++) {
        g_autofree char *root = rls_source_is_remote(*path) ? NULL : realpath(*path, NULL);
        if (root)
            rls_walk(root, &(RlsWalkHandler){take_file, ignore_fault, self->files});
    }
}

/* Where the root went if its files are now among those about to be indexed, or NULL. */
static char *search_paths(Search *self, const Root *root)
{
    if (!self->files)
        list_files(self);
    for (guint i = 0; i < root->tails->len; i++) {
        const char *tail = root->tails->pdata[i];
        g_autofree char *key = dup_file_key(*tail == '/' ? tail : root->path, root->stamps->pdata[i]);
        const GPtrArray *alike = g_hash_table_lookup(self->files, key);
        for (guint j = 0; alike && j < alike->len; j++) {
            const char *file = alike->pdata[j];
            g_autofree char *path =
                g_str_has_suffix(file, tail) ? g_strndup(file, strlen(file) - strlen(tail)) : NULL;
            if (path && *path && !g_hash_table_contains(self->taken, path) &&
                lies_at(root, path, SAME_SIZE_AND_TIME))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}

static char *find_new_path(RlsDb *db, const char *path, const char *old_home, const char *home,
                           Search *search)
{
    g_autofree char *real = realpath(path, NULL);
    if (real && !g_str_equal(real, path))
        return g_steal_pointer(&real); /* a link has taken its place */
    if (real && g_strcmp0(old_home, home) == 0)
        return NULL;
    g_auto(Root) root = load_root(db, path);
    g_autofree char *copy = follow_index(&root, old_home, home);
    /* Two folders that were both indexed are two, however alike they are. */
    if (copy && !differs_from(&root, copy) &&
        (!real || !rls_db_run(db, "SELECT 1 FROM files WHERE " RLS_IS_UNDER("path") " LIMIT 1", "s", copy)))
        return g_steal_pointer(&copy);
    return real ? NULL : search_paths(search, &root);
}

static char *dup_home(const char *index)
{
    g_autofree char *real = realpath(index, NULL), *folder = g_path_get_dirname(real ? real : index);
    return realpath(folder, NULL);
}

GHashTable *rls_moves_find(RlsDb *db, const char *index, char **paths)
{
    GHashTable *moves = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *home = dup_home(index);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    Search search = {paths, taken};
    sqlite3_stmt *row =
        home ? rls_db_query(
                   db, "SELECT path, (SELECT folder FROM home) AS home FROM roots WHERE path GLOB '/?*'", "")
             : NULL;
    while (home && rls_db_next(db, row)) {
        const char *path = rls_db_text(row, "path");
        g_autofree char *moved = find_new_path(db, path, rls_db_text(row, "home"), home, &search);
        if (!moved || g_hash_table_contains(taken, moved))
            continue;
        g_hash_table_add(taken, moved);
        g_hash_table_insert(moves, g_strdup(path), g_steal_pointer(&moved));
    }
    g_clear_pointer(&search.files, g_hash_table_unref);
    return moves;
}

/* The SQL function moved(path): the new path, or NULL if that is under no root that has moved. */
static void give_moved(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **values)
{
    const char *path = (const char *)sqlite3_value_text(values[0]);
    g_autofree char *root = g_strdup(path ? path : "");
    for (char *end = root + strlen(root); end; end = strrchr(root, '/')) {
        *end = '\0';
        const char *moved = g_hash_table_lookup(sqlite3_user_data(context), root);
        if (moved) {
            sqlite3_result_text(context, g_strconcat(moved, path + (end - root), NULL), -1, g_free);
            return;
        }
    }
}

void rls_moves_apply(RlsDb *db, GHashTable *moves)
{
    sqlite3_create_function_v2(rls_db_get_handle(db), "moved", 1, SQLITE_UTF8, g_hash_table_ref(moves),
                               give_moved, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    /* What has been indexed at its new path already is kept from there. */
    sqlite3_stmt *row =
        rls_db_query(db,
                     "SELECT reader, path FROM units old WHERE EXISTS"
                     " (SELECT 1 FROM units WHERE path = moved(old.path) AND reader = old.reader)",
                     "");
    while (rls_db_next(db, row))
        rls_store_remove_unit(db, rls_db_text(row, "reader"), rls_db_text(row, "path"));
    rls_db_script(db, move_paths_sql);
}

void rls_moves_remember_home(RlsDb *db, const char *index)
{
    g_autofree char *home = dup_home(index);
    if (home && !sqlite3_db_readonly(rls_db_get_handle(db), "main") &&
        !rls_db_run(db, "SELECT 1 FROM home WHERE folder = ?", "s", home))
        rls_db_run(db, "REPLACE INTO home(rowid, folder) VALUES(1, ?)", "s", home);
}
