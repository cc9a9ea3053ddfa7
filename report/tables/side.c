#include "report/tables/dataset-private.h"
#include "report/tables/side-private.h"

static RlsSide *find_side(GHashTable *sides, const char *workload, const char *config)
{
    g_autofree char *key = g_strjoin("\xff", workload, config, NULL);
    return g_hash_table_lookup(sides, key);
}

/* The side that the row's first two columns name. */
static RlsSide *next(RlsDataset *dataset, GHashTable *sides, sqlite3_stmt *row)
{
    return rls_db_next(dataset->db, row) ? find_side(sides, rls_db_get_text(row, 0), rls_db_get_text(row, 1))
                                         : NULL;
}

static void add_totals(GHashTable *sides, const RlsTable *totals)
{
    for (guint row = 0; row < rls_table_count_rows(totals); row++) {
        RlsSide *side =
            find_side(sides, rls_table_get_text(totals, row, rls_table_column(totals, "workload")),
                      rls_table_get_text(totals, row, rls_table_column(totals, "config")));
        rls_sample_add(&side->totals, rls_table_get_number(totals, row, rls_table_column(totals, "seconds")));
        rls_sample_add(&side->walls,
                       rls_table_get_number(totals, row, rls_table_column(totals, "wall_seconds")));
        side->extrapolated =
            g_str_equal(rls_table_get_text(totals, row, rls_table_column(totals, "basis")), "extrapolated");
    }
}

static void add_steps(RlsDataset *dataset, GHashTable *sides)
{
    /* Progress covers the whole loop; marked steps stand in where there is none. */
    sqlite3_stmt *row = rls_db_query(
        dataset->db,
        "SELECT workload, config, ifnull(sum(1.0 * progress_ns) / sum(1.0 * progress_steps),"
        "  total((SELECT total(ns) FROM steps WHERE part = c.part)) / sum((SELECT count(*) FROM steps WHERE "
        "part = c.part)))"
        " AS mean FROM chosen c WHERE " RLS_IS_COUNTED_SQL " GROUP BY run_id HAVING mean NOT NULL",
        "");
    for (RlsSide *side; (side = next(dataset, sides, row));)
        rls_sample_add(&side->step_means, sqlite3_column_double(row, 2) / 1e9);

    /* Ranks take a step together, so it is one sample. */
    row = rls_db_query(dataset->db,
                       "SELECT workload, config, avg(ns)" OF_PARTS("steps") " WHERE " RLS_IS_COUNTED_SQL
                                                                            " GROUP BY run_id, phase, step",
                       "");
    for (RlsSide *side; (side = next(dataset, sides, row));)
        rls_sample_add(&side->steps, sqlite3_column_double(row, 2) / 1e9);

    rls_dataset_make_typical(dataset);
    row = rls_db_query(dataset->db,
                       "SELECT workload, config, bar, total(weight * steps) FROM driving GROUP BY bar", "");
    for (RlsSide *side; (side = next(dataset, sides, row));) {
        side->bar = rls_db_get_integer(row, 2);
        side->step_count = sqlite3_column_double(row, 3);
    }
}

GArray *rls_sides_load(RlsDataset *dataset, GError **error)
{
    const RlsTable *totals = rls_dataset_get_table(dataset, "totals", error);
    if (!totals)
        return NULL;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(RlsSide));
    sqlite3_stmt *row = rls_db_query(dataset->db,
                                     "SELECT workload, config, min(start_ns) FROM chosen WHERE shown"
                                     " GROUP BY workload, config ORDER BY min(position)",
                                     "");
    while (rls_db_next(dataset->db, row))
        g_array_append_vals(all,
                            &(RlsSide){dataset, rls_dataset_keep_text(dataset, row, 0),
                                       rls_dataset_keep_text(dataset, row, 1),
                                       .start_ns = rls_db_get_integer(row, 2)},
                            1);
    g_autoptr(GHashTable) sides = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->len; i++) {
        RlsSide *side = &g_array_index(all, RlsSide, i);
        g_hash_table_insert(sides, g_strjoin("\xff", side->workload, side->config, NULL), side);
    }

    row = rls_db_query(dataset->db,
                       "SELECT workload, config, run, status FROM chosen WHERE shown AND status != 'ok'"
                       " ORDER BY position DESC",
                       "");
    for (RlsSide *side; (side = next(dataset, sides, row));) {
        side->failed_run = rls_dataset_keep_text(dataset, row, 2);
        side->failure = rls_dataset_keep_text(dataset, row, 3);
    }
    add_totals(sides, totals);
    add_steps(dataset, sides);
    return rls_db_check(dataset->db, error) ? g_steal_pointer(&all) : NULL;
}
