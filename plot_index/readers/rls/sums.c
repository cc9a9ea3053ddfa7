#include "plot_index/readers/rls/sums.h"

#include <string.h>

#include "plot_index/analysis/int-map.h"

#define LEAST_BITS 26 /* 67 ms */
#define MOST_BITS 62

G_STATIC_ASSERT(sizeof(const char *) == sizeof(gint64));

const RlsSumColumns rls_sum_columns[RLS_N_SUMS] = {
    [RLS_SUMS_PART] = {"n", "+++"},
    [RLS_SUMS_CELLS] = {"ttt", "++"},
    [RLS_SUMS_OPERATIONS] = {"tto", "++++<>"},
    [RLS_SUMS_DURATIONS] = {"tton", "+"},
    [RLS_SUMS_KERNELS] = {"tttt", "++"},
    [RLS_SUMS_TRANSITIONS] = {"ttt", "+"},
    [RLS_SUMS_FUNCTIONS] = {"tttt", "+++"},
    [RLS_SUMS_STACKS] = {"ywnottook", "++"},
    [RLS_SUMS_STRETCHES] = {"x", "<+++>>"},
    [RLS_SUMS_HISTORY] = {"xtt", "+"},
    [RLS_SUMS_STEPS] = {"m", ">>+++>+++"},
    [RLS_SUMS_STEP_OPERATIONS] = {"wt", "+"},
    [RLS_SUMS_GROWTH] = {"yt", "~"},
    [RLS_SUMS_LAUNCHES] = {"ntto", ""},
    [RLS_SUMS_PROBLEMS] = {"tt", "+"},
};

typedef struct {
    guint keys, columns;
    GArray *rows;
    RlsIntMap places; /* by the hash of the keys, or the next number that is free */
} Table;

struct RlsSums {
    RlsSummary *summary;
    RlsGrid grid;
    Table tables[RLS_N_SUMS];
};

static guint fit_bits(gint64 start_ns, gint64 end_ns, guint count, guint bits)
{
    while (bits < MOST_BITS && ((end_ns - 1) >> bits) - (start_ns >> bits) >= count)
        bits++;
    return bits;
}

RlsGrid rls_grid_fit(gint64 start_ns, gint64 end_ns, guint stretches, guint slices)
{
    guint bits = fit_bits(start_ns, end_ns, stretches, LEAST_BITS);
    return (RlsGrid){bits, fit_bits(start_ns, end_ns, slices, bits)};
}

/* Returns the rows that it had. */
static GArray *renew(Table *table)
{
    GArray *rows = table->rows;
    table->rows = g_array_new(FALSE, FALSE, table->columns * sizeof(RlsSumField));
    rls_int_map_clear(&table->places);
    return rows;
}

RlsSums *rls_sums_new(RlsSummary *summary, RlsGrid grid)
{
    RlsSums *self = g_new(RlsSums, 1);
    *self = (RlsSums){summary, grid};
    for (guint kind = 0; kind < RLS_N_SUMS; kind++) {
        Table *table = &self->tables[kind];
        table->keys = strlen(rls_sum_columns[kind].keys);
        table->columns = table->keys + strlen(rls_sum_columns[kind].values);
        renew(table);
    }
    return self;
}

void rls_sums_free(RlsSums *self)
{
    for (guint kind = 0; kind < RLS_N_SUMS; kind++) {
        g_array_unref(self->tables[kind].rows);
        rls_int_map_clear(&self->tables[kind].places);
    }
    g_free(self);
}

RlsSummary *rls_sums_get_summary(const RlsSums *self)
{
    return self->summary;
}

RlsGrid rls_sums_get_grid(const RlsSums *self)
{
    return self->grid;
}

const GArray *rls_sums_get(const RlsSums *self, RlsSumKind kind)
{
    return self->tables[kind].rows;
}

void rls_sums_remove_all(RlsSums *self, RlsSumKind kind)
{
    g_array_unref(renew(&self->tables[kind]));
}

static RlsSumField *get_row(const Table *table, const GArray *rows, guint number)
{
    return (RlsSumField *)rows->data + (gsize)number * table->columns;
}

/* NULL if there is none, and then hash is free for it. */
static RlsSumField *find_row(const Table *table, const RlsSumField *keys, guint64 *hash)
{
    *hash = 0;
    for (guint i = 0; i < table->keys; i++)
        *hash = (*hash ^ *hash >> 29 ^ (guint64)keys[i].number) * G_GUINT64_CONSTANT(0xbf58476d1ce4e5b9);
    for (guint32 place; (place = rls_int_map_get(&table->places, *hash)); ++*hash)
        if (memcmp(get_row(table, table->rows, place - 1), keys, table->keys * sizeof *keys) == 0)
            return get_row(table, table->rows, place - 1);
    return NULL;
}

static gint64 combine(char rule, gint64 a, gint64 b)
{
    if (rule != '~' && (a < 0 || b < 0))
        return MAX(a, b);
    return rule == '<' ? MIN(a, b) : rule == '>' ? MAX(a, b) : CLAMP(a + b, -RLS_TIME_LIMIT, RLS_TIME_LIMIT);
}

void rls_sums_add_fields(RlsSums *self, RlsSumKind kind, RlsSumField *row, RlsGrid grid)
{
    Table *table = &self->tables[kind];
    const RlsSumColumns *columns = &rls_sum_columns[kind];
    if (columns->keys[0] == 'x')
        row->number >>= self->grid.stretch_bits - grid.stretch_bits;
    else if (columns->keys[0] == 'y')
        row->number >>= self->grid.slice_bits - grid.slice_bits;
    guint64 hash = 0;
    RlsSumField *known = find_row(table, row, &hash);
    for (guint i = table->keys; i < table->columns; i++) {
        char rule = columns->values[i - table->keys];
        row[i].number = CLAMP(row[i].number, rule == '~' ? -RLS_TIME_LIMIT : RLS_NO_SUM, RLS_TIME_LIMIT);
        if (known)
            known[i].number = combine(rule, known[i].number, row[i].number);
    }
    if (known)
        return;
    g_array_append_vals(table->rows, row, 1);
    rls_int_map_set(&table->places, hash, table->rows->len);
}

static void add_copy(RlsSums *self, RlsSumKind kind, const void *row, RlsGrid grid, gboolean keeps_texts)
{
    RlsSumField fields[RLS_MAX_SUM_COLUMNS];
    memcpy(fields, row, self->tables[kind].columns * sizeof *fields);
    for (guint i = 0; keeps_texts && i < self->tables[kind].keys; i++)
        if (strchr("to", rls_sum_columns[kind].keys[i]))
            fields[i].text = rls_summary_text(self->summary, fields[i].text);
    rls_sums_add_fields(self, kind, fields, grid);
}

void rls_sums_add(RlsSums *self, RlsSumKind kind, const void *row)
{
    add_copy(self, kind, row, self->grid, TRUE);
}

static void add_rows(RlsSums *self, RlsSumKind kind, const GArray *rows, RlsGrid grid)
{
    for (guint i = 0; i < rows->len; i++)
        add_copy(self, kind, get_row(&self->tables[kind], rows, i), grid, FALSE);
}

void rls_sums_append(RlsSums *self, const RlsSums *later)
{
    rls_sums_widen(self, later->grid);
    rls_sums_remove_all(self, RLS_SUMS_LAUNCHES);
    for (guint kind = 0; kind < RLS_N_SUMS; kind++)
        add_rows(self, kind, later->tables[kind].rows, later->grid);
}

void rls_sums_widen(RlsSums *self, RlsGrid grid)
{
    RlsGrid before = self->grid;
    self->grid.stretch_bits = CLAMP(grid.stretch_bits, before.stretch_bits, MOST_BITS);
    self->grid.slice_bits =
        CLAMP(grid.slice_bits, MAX(before.slice_bits, self->grid.stretch_bits), MOST_BITS);
    for (guint kind = 0; kind < RLS_N_SUMS; kind++) {
        char first = rls_sum_columns[kind].keys[0];
        if ((first == 'x' && self->grid.stretch_bits > before.stretch_bits) ||
            (first == 'y' && self->grid.slice_bits > before.slice_bits)) {
            g_autoptr(GArray) rows = renew(&self->tables[kind]);
            add_rows(self, kind, rows, before);
        }
    }
}

static gboolean is_slow_step(const RlsSums *self, gint64 start_ns)
{
    guint64 hash = 0;
    const RlsSumField *row = find_row(&self->tables[RLS_SUMS_STEPS], &(RlsSumField){start_ns}, &hash);
    return row && rls_step_sum_may_be_slow((const RlsStepSum *)row);
}

void rls_sums_forget_grouped_steps(RlsSums *self)
{
    Table *table = &self->tables[RLS_SUMS_STACKS];
    gboolean has_changed = FALSE;
    for (guint i = 0; i < table->rows->len; i++) {
        RlsStackSum *row = &g_array_index(table->rows, RlsStackSum, i);
        gboolean is_grouped = row->slow_step && !is_slow_step(self, row->slow_step);
        row->slow_step = is_grouped ? 0 : row->slow_step;
        has_changed |= is_grouped;
    }
    g_autoptr(GArray) stacks = has_changed ? renew(table) : NULL;
    if (stacks)
        add_rows(self, RLS_SUMS_STACKS, stacks, self->grid);
    g_autoptr(GArray) operations = renew(&self->tables[RLS_SUMS_STEP_OPERATIONS]);
    for (guint i = 0; i < operations->len; i++) {
        const RlsStepOperationSum *row = &g_array_index(operations, RlsStepOperationSum, i);
        if (is_slow_step(self, row->slow_step))
            add_copy(self, RLS_SUMS_STEP_OPERATIONS, row, self->grid, FALSE);
    }
}
