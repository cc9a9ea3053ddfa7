#include "plot_index/store/correct.h"

#include <math.h>

typedef struct {
    gint64 id, ns;
    char *category;
} Cell;

static void cell_clear(gpointer cell)
{
    g_free(((Cell *)cell)->category);
}

/* Each operation's cells, by its name. */
static GHashTable *load_cells(RlsDb *db, gint64 part)
{
    GHashTable *operations =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    sqlite3_stmt *row =
        rls_db_query(db, "SELECT operation, id, ns, category FROM cells WHERE part = ?", "i", part);
    while (rls_db_next(db, row)) {
        GArray *cells = g_hash_table_lookup(operations, rls_db_get_text(row, 0));
        if (!cells) {
            cells = g_array_new(FALSE, FALSE, sizeof(Cell));
            g_array_set_clear_func(cells, cell_clear);
            g_hash_table_insert(operations, g_strdup(rls_db_get_text(row, 0)), cells);
        }
        Cell cell = {rls_db_get_integer(row, 1), rls_db_get_integer(row, 2),
                     g_strdup(rls_db_get_text(row, 3))};
        g_array_append_val(cells, cell);
    }
    return operations;
}

static gboolean pays(const Cell *cell, const char *category)
{
    if (category)
        return g_str_equal(cell->category, category);
    return g_str_equal(rls_category_get_resource(cell->category, FALSE), RLS_CPU);
}

/* Takes up to wanted from the category's cells, or from all that use the CPU if it is NULL, in proportion to
 * their size. Returns what it took. */
static gint64 take(GArray *cells, const char *category, gint64 wanted)
{
    gint64 pool = 0, taken = 0;
    for (guint i = 0; i < cells->len; i++)
        pool += pays(&g_array_index(cells, Cell, i), category) ? g_array_index(cells, Cell, i).ns : 0;
    for (guint i = 0; i < cells->len && pool > 0; i++) {
        Cell *cell = &g_array_index(cells, Cell, i);
        if (!pays(cell, category))
            continue;
        gint64 share = llround(fmin((double)(wanted - taken) / (double)pool, 1) * (double)cell->ns);
        share = MIN(share, MIN(cell->ns, wanted - taken));
        pool -= cell->ns;
        cell->ns -= share;
        taken += share;
    }
    return taken;
}

static void save_cells(G_GNUC_UNUSED gpointer operation, gpointer value, gpointer db)
{
    const GArray *cells = value;
    for (guint i = 0; i < cells->len; i++)
        rls_db_run(db, "UPDATE cells SET corrected_ns = ? WHERE id = ?", "ii",
                   g_array_index(cells, Cell, i).ns, g_array_index(cells, Cell, i).id);
}

static void correct_part(RlsDb *db, gint64 part, gint64 costs_part)
{
    g_autoptr(GHashTable) operations = load_cells(db, part);
    sqlite3_stmt *row =
        rls_db_query(db,
                     "SELECT source, operation, category, round(2 * total(events)), round(total(events * ns))"
                     " FROM " RLS_COSTLY_EVENTS_SQL " costly JOIN costs ON costs.part = ?2 AND costs.kind ="
                     " iif(call IN (SELECT kind FROM costs WHERE part = ?2), call, costly.kind)"
                     " GROUP BY source, operation, category ORDER BY source, operation, category",
                     "ii", part, costs_part);
    while (rls_db_next(db, row)) {
        GArray *cells = g_hash_table_lookup(operations, rls_db_get_text(row, 1));
        /* A C program has Untraced where others have Python, and an operation may have neither. */
        const char *const payers[] = {rls_db_get_text(row, 2), RLS_UNTRACED, NULL};
        gint64 cost = rls_db_get_integer(row, 4), taken = 0;
        for (gsize i = 0; cells && i < G_N_ELEMENTS(payers); i++)
            taken += take(cells, payers[i], cost - taken);
        rls_db_run(db,
                   "INSERT INTO deductions VALUES(?, ?, ? / 2.0, ?) ON CONFLICT(part, source)"
                   " DO UPDATE SET events = events + excluded.events, ns = ns + excluded.ns",
                   "isii", part, rls_db_get_text(row, 0), rls_db_get_integer(row, 3), taken);
    }
    g_hash_table_foreach(operations, save_cells, db);
}

void rls_correct_cells(RlsDb *db)
{
    /* Other formats bring their corrections with them. */
    rls_db_script(db,
                  "DELETE FROM deductions; UPDATE cells SET corrected_ns = NULL WHERE corrected_ns NOT NULL"
                  " AND part IN (SELECT id FROM parts WHERE format = 'rls')");
    /* CROSS JOIN keeps the few records outermost; else SQLite pairs every part of a run with every other. */
    sqlite3_stmt *row =
        rls_db_query(db,
                     "SELECT traced.part, min(record.part) FROM places record"
                     " CROSS JOIN places traced USING(run_id) CROSS JOIN parts ON parts.id = traced.part"
                     " WHERE record.part IN (SELECT part FROM costs) AND format = 'rls'"
                     " GROUP BY traced.part",
                     "");
    while (rls_db_next(db, row))
        correct_part(db, rls_db_get_integer(row, 0), rls_db_get_integer(row, 1));
}
