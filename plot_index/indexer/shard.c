#include "plot_index/indexer/shard.h"
#include "common/format.h"

#include <string.h>

#include "plot_index/indexer/indexer-private.h"
#include "plot_index/runs/layout.h"

enum {
    MAX_SHARDS = 1000000,
    MAX_NAMED = 20,
    MAX_DEPTH_IN_RUN = 4
};

/* Only indexes that have to do with shards have this table. */
#define CREATE_MARKS                                                                                   \
    "CREATE TABLE IF NOT EXISTS shards(paths TEXT, count INTEGER, number INTEGER, PRIMARY KEY(paths, " \
    "count, number))"

/* -1 unless text is a number. */
static gint64 to_number(const char *text)
{
    gint64 number = -1;
    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT32, &number, NULL) ? number : -1;
}

static gint64 get_variable(const char *name)
{
    return to_number(g_getenv(name));
}

/* mpirun comes first since it may run inside a Slurm job. A batch script has SLURM_NTASKS too, but is one
 * task. */
static gboolean find_place(gint64 *number, gint64 *count, GError **error)
{
    static const char *const launchers[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"PMI_RANK", "PMI_SIZE"},
                                               {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    gboolean found = FALSE;
    for (guint i = 0; i < G_N_ELEMENTS(launchers) && !found; i++) {
        *number = get_variable(launchers[i][0]);
        *count = get_variable(launchers[i][1]);
        found = *number >= 0 && *count > 0;
    }
    gint64 task = get_variable("SLURM_ARRAY_TASK_ID"), tasks = get_variable("SLURM_ARRAY_TASK_COUNT");
    if (task < 0 || tasks < 1) {
        if (!found)
            g_set_error(
                error, RLS_ERROR, RLS_ERROR_USAGE,
                "--shard auto works under srun, a Slurm job array or mpirun; elsewhere write --shard I/N");
        return found;
    }
    gint64 first = MAX(get_variable("SLURM_ARRAY_TASK_MIN"), 0), last = get_variable("SLURM_ARRAY_TASK_MAX");
    gint64 step = MAX(get_variable("SLURM_ARRAY_TASK_STEP"), 1);
    if (last >= 0 && last != first + (tasks - 1) * step) {
        g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                    "--shard auto needs a job array without gaps; to run some shards again, write "
                    "--shard $SLURM_ARRAY_TASK_ID/N");
        return FALSE;
    }
    gint64 each = found ? *count : 1;
    *number = (task - first) / step * each + (found ? *number : 0);
    *count = tasks * each;
    return TRUE;
}

gboolean rls_shard_parse(RlsShard *self, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, "/", 2);
    gint64 number = to_number(words[0]), count = words[0] ? to_number(words[1]) : -1;
    if (g_str_equal(text, "auto") && !find_place(&number, &count, error))
        return FALSE;
    if (number < 0 || number >= count || count > MAX_SHARDS) {
        g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                    "--shard needs 'auto' or I/N, with I from 0 to N - 1 and N up to a million, such as 0/4");
        return FALSE;
    }
    *self = (RlsShard){number, count};
    return TRUE;
}

char *rls_shard_dup_index_path(const RlsShard *self, const char *index)
{
    int stem = (int)(strlen(index) - (g_str_has_suffix(index, ".db") ? strlen(".db") : 0));
    return g_strdup_printf("%.*s.shard-%u-of-%u.db", stem, index, self->number, self->count);
}

static guint find_owner(const RlsShard *self, const char *unit_path)
{
    g_autofree char *inside = g_strconcat(unit_path, "/file", NULL);
    g_autofree char *folder = rls_layout_dup_run_folder(inside);
    g_auto(RlsLayout) layout = {0};
    gboolean in_run = rls_layout_parse(&layout, folder) && layout.depth <= MAX_DEPTH_IN_RUN;
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_MD5, in_run ? layout.folder : folder, -1);
    hash[12] = '\0';
    return g_ascii_strtoull(hash, NULL, 16) % self->count;
}

gboolean rls_shard_owns(const RlsShard *self, const char *unit_path)
{
    return find_owner(self, unit_path) == self->number;
}

gboolean rls_shard_may_own(const RlsShard *self, const char *file)
{
    g_autofree char *path = g_strdup(file);
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        if (rls_shard_owns(self, *path ? path : "/"))
            return TRUE;
    }
    return FALSE;
}

gboolean rls_shard_check_reach(const RlsShard *self, const char *unit_path, const char *file, GError **error)
{
    return rls_shard_may_own(&(RlsShard){find_owner(self, unit_path), self->count}, file) ||
           rls_fail(error,
                    "%s: is read with the files of %s, which another shard has; index it without --shard",
                    file, unit_path);
}

static void add_mark(RlsDb *db, const char *paths, gint64 count, gint64 number)
{
    rls_db_script(db, CREATE_MARKS);
    /* Paths that were shared out anew, among another number of shards, start afresh. */
    rls_db_run(db, "DELETE FROM shards WHERE paths = ? AND (count < ?2 OR count > ?2)", "si", paths, count);
    rls_db_run(db, "INSERT OR IGNORE INTO shards VALUES(?, ?, ?)", "sii", paths, count, number);
}

static gboolean has_marks(RlsDb *db)
{
    return rls_db_run(db, "SELECT 1 FROM sqlite_master WHERE name = 'shards'", "") != 0;
}

void rls_shard_mark(const RlsShard *self, RlsDb *db, const GPtrArray *roots)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)roots, NULL, NULL);
    g_ptr_array_sort(sorted, rls_compare_natural_items);
    g_ptr_array_add(sorted, NULL);
    g_autofree char *paths = g_strjoinv(" ", (char **)sorted->pdata);
    if (has_marks(db))
        rls_db_run(db, "DELETE FROM shards WHERE paths = ? AND number != ?", "si", paths,
                   (gint64)self->number);
    add_mark(db, paths, self->count, self->number);
}

void rls_shard_merge_marks(RlsDb *db, RlsDb *other)
{
    sqlite3_stmt *row =
        has_marks(other) ? rls_db_query(other, "SELECT * FROM shards WHERE paths NOT NULL", "") : NULL;
    while (rls_db_next(other, row))
        add_mark(db, rls_db_text(row, "paths"), rls_db_integer(row, "count"), rls_db_integer(row, "number"));
}

static void describe_gap(GString *text, RlsDb *db, const char *paths, gint64 count, gint64 missing)
{
    gint64 first = -1, named = 0;
    g_string_append_printf(text, "%sthe index lacks shard%s ", text->len ? "; " : "", missing > 1 ? "s" : "");
    for (gint64 i = 0; i < MIN(count, MAX_SHARDS) && named < MAX_NAMED; i++) {
        if (rls_db_run(db, "SELECT 1 FROM shards WHERE paths = ? AND count = ? AND number = ?", "sii", paths,
                       count, i))
            continue;
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, named++ ? ", " : "", i);
        first = first < 0 ? i : first;
    }
    if (missing > named)
        g_string_append_printf(text, " and %" G_GINT64_FORMAT " more", missing - named);
    g_string_append_printf(text,
                           " of %" G_GINT64_FORMAT "; run 'rls-index --shard %" G_GINT64_FORMAT
                           "/%" G_GINT64_FORMAT " %s'%s and merge again",
                           count, first, count, paths, missing > 1 ? ", and so on," : "");
}

gboolean rls_shard_check_whole(RlsDb *db, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    sqlite3_stmt *row = has_marks(db)
                            ? rls_db_query(db,
                                           "SELECT paths, count, count - count(*) AS missing FROM shards"
                                           " GROUP BY paths, count HAVING missing > 0",
                                           "")
                            : NULL;
    while (rls_db_next(db, row))
        describe_gap(text, db, rls_db_text(row, "paths"), rls_db_integer(row, "count"),
                     rls_db_integer(row, "missing"));
    return text->len == 0 || rls_fail(error, "%s", text->str);
}
