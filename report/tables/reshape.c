#include "report/tables/reshape.h"

#include <math.h>
#include <string.h>

#define MAX_KEYS 16

static const char *const no_keys[] = {NULL};

/* Equal texts of one table are one pointer, so a key is a fixed number of words. The first says how many. */
static guint hash_key(gconstpointer data)
{
    const guint64 *words = data;
    guint64 hash = 0;
    for (guint64 i = 1; i <= words[0]; i++)
        hash = (hash ^ hash >> 29 ^ words[i]) * 0x9E3779B97F4A7C15;
    return hash >> 32;
}

static gboolean equal_keys(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, (*(const guint64 *)a + 1) * sizeof(guint64)) == 0;
}

static guint64 read_word(const RlsTable *self, guint row, guint column)
{
    RlsType type = rls_table_get_column(self, column)->type;
    if (type == RLS_TYPE_TEXT)
        return (gsize)rls_table_get_text(self, row, column);
    if (type != RLS_TYPE_REAL && type != RLS_TYPE_PERCENT && !rls_table_is_empty(self, row, column))
        return rls_table_get_integer(self, row, column);
    union {
        double number;
        guint64 bits;
    } value = {rls_table_get_number(self, row, column)};
    return value.bits;
}

guint *rls_table_number_groups(const RlsTable *self, const char *const *keys, guint *count)
{
    guint columns[MAX_KEYS], rows = rls_table_count_rows(self);
    guint64 key[MAX_KEYS + 1] = {0};
    for (; keys && keys[key[0]]; key[0]++) {
        g_assert(key[0] < MAX_KEYS);
        columns[key[0]] = rls_table_column(self, keys[key[0]]);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new_full(hash_key, equal_keys, g_free, NULL);
    guint *groups = g_new0(guint, rows + 1);
    for (guint row = 0; row < rows; row++) {
        for (guint i = 0; i < key[0]; i++)
            key[i + 1] = read_word(self, row, columns[i]);
        gpointer number = GUINT_TO_POINTER(g_hash_table_size(seen));
        if (!g_hash_table_lookup_extended(seen, key, NULL, &number))
            g_hash_table_insert(seen, g_memdup2(key, (key[0] + 1) * sizeof *key),
                                number = GUINT_TO_POINTER(g_hash_table_size(seen)));
        groups[row] = GPOINTER_TO_UINT(number);
    }
    *count = g_hash_table_size(seen);
    return groups;
}

guint rls_table_count_groups(const RlsTable *self, const char *const *keys)
{
    guint count = 0;
    g_free(rls_table_number_groups(self, keys, &count));
    return count;
}

/* A row with what it is sorted by. */
typedef struct {
    guint row, group;
    double value;
} Ranked;

static int compare_ranked(const void *first, const void *second)
{
    const Ranked *a = first, *b = second;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

/* By group, then by the column times sign, with empty values last, as infinity. column may be NULL. */
static Ranked *rank_rows(const RlsTable *self, const guint *groups, const char *column, int sign)
{
    guint rows = rls_table_count_rows(self), values = column ? rls_table_column(self, column) : 0;
    Ranked *ranked = g_new(Ranked, rows + 1);
    for (guint row = 0; row < rows; row++)
        ranked[row] = (Ranked){row, groups[row],
                               column ? fmin(sign * rls_table_get_number(self, row, values), INFINITY) : 0};
    qsort(ranked, rows, sizeof *ranked, compare_ranked);
    return ranked;
}

static void append_rows(RlsTable *self, const RlsTable *other, const Ranked *rows, guint count, int skipped)
{
    guint first = rls_table_count_rows(self);
    for (guint i = 0; i < count; i++)
        rls_table_add_row(self);
    for (guint column = 0; column < rls_table_count_columns(other); column++) {
        if ((int)column == skipped)
            continue;
        const RlsColumn *head = rls_table_get_column(other, column);
        int found = rls_table_find_column(self, head->name);
        guint to = found < 0 ? rls_table_add_column(self, head->name, head->type) : (guint)found;
        for (guint i = 0; i < count; i++)
            rls_table_copy_value(self, first + i, to, other, rows ? rows[i].row : i, column);
    }
}

static RlsTable *select_rows(const RlsTable *self, const Ranked *rows, guint count)
{
    RlsTable *table = rls_table_new_beside(rls_table_get_name(self), self);
    append_rows(table, self, rows, count, -1);
    return table;
}

void rls_table_append(RlsTable *self, const RlsTable *other)
{
    append_rows(self, other, NULL, rls_table_count_rows(other), -1);
}

RlsTable *rls_table_copy(const RlsTable *self)
{
    return select_rows(self, NULL, rls_table_count_rows(self));
}

RlsTable *rls_table_copy_without(const RlsTable *self, const char *column)
{
    RlsTable *table = rls_table_new_beside(rls_table_get_name(self), self);
    append_rows(table, self, NULL, rls_table_count_rows(self), rls_table_find_column(self, column));
    return table;
}

RlsTable *rls_table_filter(const RlsTable *self, const gboolean *flags)
{
    g_autofree Ranked *kept = g_new(Ranked, rls_table_count_rows(self) + 1);
    guint count = 0;
    for (guint row = 0; row < rls_table_count_rows(self); row++)
        if (flags[row])
            kept[count++].row = row;
    return select_rows(self, kept, count);
}

RlsTable *rls_table_drop_empty(const RlsTable *self, const char *column)
{
    g_autofree gboolean *flags = g_new0(gboolean, rls_table_count_rows(self) + 1);
    for (guint row = 0, values = rls_table_column(self, column); row < rls_table_count_rows(self); row++)
        flags[row] = !rls_table_is_empty(self, row, values);
    return rls_table_filter(self, flags);
}

RlsTable *rls_table_prefer_positive(const RlsTable *self, const char *column)
{
    g_autofree gboolean *flags = g_new0(gboolean, rls_table_count_rows(self) + 1);
    gboolean any = FALSE;
    for (guint row = 0, values = rls_table_column(self, column); row < rls_table_count_rows(self); row++) {
        flags[row] = rls_table_get_number(self, row, values) > 0;
        any |= flags[row];
    }
    return any ? rls_table_filter(self, flags) : rls_table_copy(self);
}

RlsTable *rls_table_head(const RlsTable *self, const char *const *within, const char *const *keys,
                         guint count)
{
    guint outer_count = 0, inner_count = 0, rows = rls_table_count_rows(self);
    g_autofree guint *outer = rls_table_number_groups(self, within, &outer_count);
    g_autofree guint *inner = rls_table_number_groups(self, keys, &inner_count);
    g_autofree guint *taken = g_new0(guint, outer_count + 1), *places = g_new0(guint, inner_count + 1);
    g_autofree gboolean *flags = g_new0(gboolean, rows + 1);
    for (guint row = 0; row < rows; row++) {
        if (places[inner[row]] == 0)
            places[inner[row]] = ++taken[outer[row]];
        flags[row] = places[inner[row]] <= count;
    }
    return rls_table_filter(self, flags);
}

RlsTable *rls_table_sort(const RlsTable *self, const char *const *within, const char *column,
                         RlsDirection direction)
{
    guint count = 0;
    g_autofree guint *groups = rls_table_number_groups(self, within, &count);
    g_autofree Ranked *ranked = rank_rows(self, groups, column, direction == RLS_RISING ? 1 : -1);
    return select_rows(self, ranked, rls_table_count_rows(self));
}

static double find_quantile(const Ranked *sorted, guint count, double share)
{
    double at = share * (count - 1), below = sorted[(guint)floor(at)].value;
    return below + (at - floor(at)) * (sorted[(guint)ceil(at)].value - below);
}

/* count is not 0. */
static double compute(RlsStatistic statistic, const Ranked *sorted, guint count)
{
    double lower = find_quantile(sorted, count, 0.25), upper = find_quantile(sorted, count, 0.75), sum = 0;
    guint first = 0, last = count - 1;
    while (sorted[first].value < lower - 1.5 * (upper - lower))
        first++;
    while (sorted[last].value > upper + 1.5 * (upper - lower))
        last--;
    for (guint i = 0; i < count; i++)
        sum += sorted[i].value;
    const double results[] = {[RLS_SUM] = sum,
                              [RLS_MEAN] = sum / count,
                              [RLS_MIN] = sorted->value,
                              [RLS_MAX] = sorted[count - 1].value,
                              [RLS_COUNT] = count,
                              [RLS_LOWER_QUARTILE] = lower,
                              [RLS_MEDIAN] = find_quantile(sorted, count, 0.5),
                              [RLS_UPPER_QUARTILE] = upper,
                              [RLS_LOWER_FENCE] = fmin(sorted[first].value, lower),
                              [RLS_UPPER_FENCE] = fmax(sorted[last].value, upper)};
    return results[statistic];
}

static void add_measure(RlsTable *result, const RlsTable *source, const Ranked *sorted,
                        const RlsMeasure *measure)
{
    RlsType type = rls_table_get_column(source, rls_table_column(source, measure->column))->type;
    guint column = rls_table_add_column(result, measure->as ? measure->as : measure->column,
                                        measure->statistic == RLS_COUNT ? RLS_TYPE_INTEGER : type);
    for (guint first = 0, end = 0, rows = rls_table_count_rows(source); first < rows; first = end) {
        guint count = 0;
        for (; end < rows && sorted[end].group == sorted[first].group; end++)
            count += isfinite(sorted[end].value) != 0;
        if (count > 0)
            rls_table_set_number(result, sorted[first].group, column,
                                 compute(measure->statistic, sorted + first, count));
    }
}

RlsTable *rls_table_group(const RlsTable *self, const char *const *keys, const RlsMeasure *measures)
{
    guint count = 0;
    g_autofree guint *groups = rls_table_number_groups(self, keys, &count);
    RlsTable *result = rls_table_new_beside(rls_table_get_name(self), self);
    for (guint i = 0; i < count; i++)
        rls_table_add_row(result);
    for (keys = keys ? keys : no_keys; *keys; keys++) {
        if (rls_table_find_column(result, *keys) >= 0)
            continue;
        guint from = rls_table_column(self, *keys),
              to = rls_table_add_column(result, *keys, rls_table_get_column(self, from)->type);
        for (guint row = 0, next = 0; next < count; row++)
            if (groups[row] == next)
                rls_table_copy_value(result, next++, to, self, row, from);
    }
    g_autofree Ranked *sorted = NULL;
    for (const RlsMeasure *measure = measures; measure && measure->column; measure++) {
        if (measure == measures || !g_str_equal(measure->column, measure[-1].column)) {
            g_free(sorted);
            sorted = rank_rows(self, groups, measure->column, 1);
        }
        add_measure(result, self, sorted, measure);
    }
    return result;
}

/* The groups of within and one more column. */
static guint *number_subgroups(const RlsTable *self, const char *const *within, const char *column,
                               guint *count)
{
    const char *keys[MAX_KEYS + 1] = {column};
    for (guint i = 0; within && within[i] && i + 1 < MAX_KEYS; i++)
        keys[i + 1] = within[i];
    return rls_table_number_groups(self, keys, count);
}

RlsTable *rls_table_top(const RlsTable *self, const char *const *within, const char *column,
                        const char *weight, guint count)
{
    guint group_count = 0, name_count = 0, rows = rls_table_count_rows(self),
          weights = rls_table_column(self, weight);
    g_autofree guint *groups = rls_table_number_groups(self, within, &group_count);
    g_autofree guint *names = number_subgroups(self, within, column, &name_count);
    g_autofree Ranked *sums = g_new0(Ranked, name_count + 1), *order = g_new(Ranked, rows + 1);
    for (guint row = 0; row < rows; row++)
        sums[names[row]] =
            (Ranked){names[row], groups[row],
                     sums[names[row]].value - fmax(0, rls_table_get_number(self, row, weights))};
    qsort(sums, name_count, sizeof *sums, compare_ranked);
    g_autofree guint *sizes = g_new0(guint, group_count + 1), *places = g_new(guint, name_count + 1);
    for (guint i = 0; i < name_count; i++)
        places[sums[i].row] = sizes[sums[i].group]++;
    for (guint row = 0; row < rows; row++)
        order[row] = (Ranked){row, groups[row], places[names[row]]};
    qsort(order, rows, sizeof *order, compare_ranked);

    RlsTable *result = select_rows(self, order, rows);
    for (guint row = 0, texts = rls_table_column(self, column); row < rows; row++) {
        if (order[row].value < count || sizes[order[row].group] - count < 2)
            continue;
        char other[32];
        g_snprintf(other, sizeof other, "other (%u more)", sizes[order[row].group] - count);
        rls_table_set_text(result, row, texts, other);
    }
    return result;
}

void rls_table_add_share(RlsTable *self, const char *const *within, const char *column, const char *as)
{
    guint count = 0, values = rls_table_column(self, column),
          shares = rls_table_add_column(self, as, RLS_TYPE_PERCENT);
    g_autofree guint *groups = rls_table_number_groups(self, within, &count);
    g_autofree double *sums = g_new0(double, count + 1);
    for (guint row = 0; row < rls_table_count_rows(self); row++)
        sums[groups[row]] += fmax(0, rls_table_get_number(self, row, values));
    for (guint row = 0; row < rls_table_count_rows(self); row++)
        rls_table_set_number(self, row, shares,
                             100 * rls_table_get_number(self, row, values) / sums[groups[row]]);
}

void rls_table_add_ratio(RlsTable *self, const char *a, const char *b, double factor, RlsColumn as)
{
    guint above = rls_table_column(self, a), below = rls_table_column(self, b ? b : a),
          column = rls_table_add_column(self, as.name, as.type);
    for (guint row = 0; row < rls_table_count_rows(self); row++)
        rls_table_set_number(self, row, column,
                             factor * rls_table_get_number(self, row, above) /
                                 (b ? rls_table_get_number(self, row, below) : 1));
}

void rls_table_add_constant(RlsTable *self, const char *as, const char *text)
{
    for (guint row = 0, column = rls_table_add_column(self, as, RLS_TYPE_TEXT);
         row < rls_table_count_rows(self); row++)
        rls_table_set_text(self, row, column, text);
}

void rls_table_add_floor(RlsTable *self, const char *column, const char *as)
{
    guint from = rls_table_column(self, column),
          to = rls_table_add_column(self, as, rls_table_get_column(self, from)->type);
    for (guint row = 0; row < rls_table_count_rows(self); row++)
        rls_table_set_number(self, row, to, fmax(0, rls_table_get_number(self, row, from)));
}

gboolean rls_table_bin(RlsTable *self, const char *const *within, const char *column, guint count)
{
    guint group_count = 0, rows = rls_table_count_rows(self), values = rls_table_column(self, column);
    g_autofree guint *groups = rls_table_number_groups(self, within, &group_count);
    g_autofree Ranked *sorted = rank_rows(self, groups, column, 1);
    gboolean whole = rls_table_get_column(self, values)->type == RLS_TYPE_INTEGER, binned = FALSE;
    for (guint first = 0, end = 0; first < rows; first = end) {
        guint different = 0, last = first;
        for (; end < rows && sorted[end].group == sorted[first].group; end++) {
            last = isfinite(sorted[end].value) ? end : last;
            different += last == end && (end == first || sorted[end].value != sorted[end - 1].value);
        }
        double least = sorted[first].value, range = sorted[last].value - least;
        double width = whole ? ceil((range + 1) / count) : range / count;
        for (guint i = first; different > count && i <= last; i++)
            rls_table_set_number(self, sorted[i].row, values,
                                 least + fmin(floor((sorted[i].value - least) / width), count - 1) * width);
        binned |= different > count;
    }
    return binned;
}

int *rls_table_match(const RlsTable *self, const RlsTable *other, const char *const *keys)
{
    /* In one table, equal keys fall into one group. Those of other come first, and so have the first numbers.
     */
    guint theirs = rls_table_count_rows(other), ours = rls_table_count_rows(self), count = 0;
    g_autoptr(RlsTable) both = rls_table_new("keys", NULL);
    for (guint row = 0; row < theirs + ours; row++)
        rls_table_add_row(both);
    for (const char *const *key = keys; *key; key++) {
        guint from_self = rls_table_column(self, *key), from_other = rls_table_column(other, *key);
        guint to = rls_table_add_column(both, *key, rls_table_get_column(self, from_self)->type);
        for (guint row = 0; row < theirs; row++)
            rls_table_copy_value(both, row, to, other, row, from_other);
        for (guint row = 0; row < ours; row++)
            rls_table_copy_value(both, theirs + row, to, self, row, from_self);
    }
    g_autofree guint *groups = rls_table_number_groups(both, keys, &count);
    g_autofree guint *firsts = g_new0(guint, count + 1); /* counted from 1 */
    for (guint row = theirs; row-- > 0;)
        firsts[groups[row]] = row + 1;
    int *matches = g_new(int, ours + 1);
    for (guint row = 0; row < ours; row++)
        matches[row] = (int)firsts[groups[theirs + row]] - 1;
    return matches;
}

void rls_table_join(RlsTable *self, const RlsTable *other, const char *const *keys, const char *column,
                    const char *as)
{
    g_autofree int *matches = rls_table_match(self, other, keys);
    guint from = rls_table_column(other, column);
    guint to = rls_table_add_column(self, as ? as : column, rls_table_get_column(other, from)->type);
    for (guint row = 0; row < rls_table_count_rows(self); row++)
        if (matches[row] >= 0)
            rls_table_copy_value(self, row, to, other, matches[row], from);
}

RlsTable *rls_table_where(const RlsTable *self, const char *column, const char *text)
{
    g_autofree gboolean *flags = g_new0(gboolean, rls_table_count_rows(self) + 1);
    for (guint row = 0, texts = rls_table_column(self, column); row < rls_table_count_rows(self); row++)
        flags[row] = g_str_equal(rls_table_get_text(self, row, texts), text);
    return rls_table_filter(self, flags);
}

RlsTable *rls_table_sort_by_group(const RlsTable *self, const RlsTable *source, const char *const *within,
                                  const char *const *keys, RlsMeasure measure, RlsDirection direction)
{
    measure.as = "sort key";
    g_autoptr(RlsTable) groups = rls_table_group(source, keys, RLS_MEASURES(measure)),
                        keyed = rls_table_copy(self);
    rls_table_join(keyed, groups, keys, measure.as, NULL);
    g_autoptr(RlsTable) sorted = rls_table_sort(keyed, within, measure.as, direction);
    return rls_table_copy_without(sorted, measure.as);
}
