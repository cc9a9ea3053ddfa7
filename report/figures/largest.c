#include "report/figures/largest.h"

#include <math.h>
#include <stdlib.h>

#include "common/format.h"
#include "report/tables/reshape.h"

typedef struct {
    guint number, parent;
    guint turn; /* how many groups of the same parent are larger */
    double size;
} Group;

static int compare_groups(const void *first, const void *second)
{
    const Group *a = first, *b = second;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* The groups that numbers assigns the rows to, in the order in which they are kept. */
static Group *rank_groups(const RlsTable *rows, const RlsRowLimit *limit, const guint *numbers, guint count)
{
    guint last = g_strv_length((char **)limit->keys) - 1, n_parents = 0;
    g_autofree const char **outer = g_memdup2(limit->keys, (last + 1) * sizeof *outer);
    outer[last] = NULL;
    g_autofree guint *parents = rls_table_number_groups(rows, outer, &n_parents);
    guint sizes = rls_table_column(rows, limit->size), names = rls_table_column(rows, limit->keys[last]);
    int favoured = limit->favoured ? rls_table_find_column(rows, limit->favoured) : -1;
    Group *groups = g_new0(Group, count);
    for (guint row = 0; row < rls_table_count_rows(rows); row++) {
        double size = fmax(0, fabs(rls_table_get_number(rows, row, sizes)));
        if (favoured >= 0 && rls_table_get_text(rows, row, favoured) == rls_table_get_text(rows, row, names))
            size = INFINITY;
        groups[numbers[row]] = (Group){numbers[row], parents[row], 0, groups[numbers[row]].size + size};
    }
    qsort(groups, count, sizeof *groups, compare_groups);
    g_autofree guint *turns = g_new0(guint, n_parents);
    for (guint i = 0; i < count; i++)
        groups[i].turn = turns[groups[i].parent]++;
    qsort(groups, count, sizeof *groups, compare_groups);
    return groups;
}

static void explain(GString *note, guint shown, guint all, const char *noun)
{
    g_autofree char *part = rls_format_integer(shown), *whole = rls_format_count(all, noun);
    g_string_append_printf(note, "%sShows the %s%slargest of %s.", note->len > 0 ? " " : "",
                           shown > 1 ? part : "", shown > 1 ? " " : "", whole);
}

void rls_figure_keep_largest(RlsTable **rows, const RlsRowLimit *limit, GString *note)
{
    guint count = 0;
    g_autofree guint *numbers = rls_table_number_groups(*rows, limit->keys, &count);
    if (count <= limit->limit)
        return;
    g_autoptr(RlsTable) all = *rows;
    g_autofree Group *groups = rank_groups(all, limit, numbers, count);
    g_autofree gboolean *kept = g_new0(gboolean, count), *flags = g_new(gboolean, rls_table_count_rows(all));
    for (guint i = 0; i < limit->limit; i++)
        kept[groups[i].number] = TRUE;
    for (guint row = 0; row < rls_table_count_rows(all); row++)
        flags[row] = kept[numbers[row]];
    *rows = rls_table_filter(all, flags);
    explain(note, limit->limit, count, limit->noun);
}
