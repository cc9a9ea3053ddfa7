/* The kernels and copies that kept the GPU busy the longest. */
#include "report/figures/figure-private.h"

#include <string.h>

static const char *const dimensions[] = {"operation", "kind", "device", NULL};
static const char *const panels[] = {"workload", "config", "process", NULL};

static RlsTable *new_table(RlsDataset *dataset, const RlsFigureOptions *options, GError **error)
{
    return rls_dataset_new_mean_kernels(
        dataset, g_strcmp0(options->by, "device") == 0 || g_strcmp0(options->facet, "device") == 0, error);
}

/* A C++ signature without its return type, its parameters and the namespaces, which say little in much room:
 * "void at::native::fill<at::Half>(int)" is "fill<Half>". */
static char *dup_short_name(const char *name)
{
    if (!g_str_has_prefix(name, "void ") && !strstr(name, "::") && name[strcspn(name, " (")] != '(')
        return g_strdup(name);
    g_autoptr(GString) whole = g_string_new(name + (g_str_has_prefix(name, "void ") ? strlen("void ") : 0));
    g_string_replace(whole, "(anonymous namespace)::", "", 0);
    GString *text = g_string_new(NULL);
    gsize word = 0; /* where the last one starts */
    int depth = 0;
    for (const char *p = whole->str; *p && !(*p == '(' && depth == 0 && text->len > 0); p++) {
        if (g_str_has_prefix(p, "::") && word < text->len) {
            g_string_truncate(text, word);
            p++;
            continue;
        }
        depth += (*p == '<') - (*p == '>');
        g_string_append_c(text, *p);
        word = g_ascii_isalnum(*p) || *p == '_' ? word : text->len;
    }
    return g_string_free(text, FALSE);
}

/* Adds the column name. Kernels whose short names would be equal keep their whole ones. */
static void name_kernels(RlsTable *rows)
{
    g_autoptr(RlsTable) kernels = rls_table_group(rows, RLS_KEYS("kernel"), NULL);
    guint names = rls_table_add_column(kernels, "name", RLS_TYPE_TEXT), count = 0;
    for (guint row = 0; row < rls_table_count_rows(kernels); row++) {
        g_autofree char *name = dup_short_name(rls_table_get_text(kernels, row, 0));
        rls_table_set_text(kernels, row, names, name);
    }
    g_autofree guint *groups = rls_table_number_groups(kernels, RLS_KEYS("name"), &count);
    g_autofree guint *sizes = g_new0(guint, count);
    for (guint row = 0; row < rls_table_count_rows(kernels); row++)
        sizes[groups[row]]++;
    for (guint row = 0; row < rls_table_count_rows(kernels); row++)
        if (sizes[groups[row]] > 1)
            rls_table_copy_value(kernels, row, names, kernels, row, 0);
    rls_table_join(rows, kernels, RLS_KEYS("kernel"), "name", NULL);
}

static RlsChart *new_chart(RlsTable *rows, const RlsFigureOptions *options, G_GNUC_UNUSED GError **error)
{
    const char *by = options->by                                 ? options->by
                     : rls_figure_is_constant(rows, "operation") ? "kind"
                                                                 : "operation";
    name_kernels(rows);
    RlsChart *chart = rls_figure_new_ranking(rows, "name", by, "seconds",
                                             options->percent ? "Share of GPU time" : "GPU time", options);
    rls_chart_explain(chart, "Summed over streams%s.",
                      g_str_equal(by, "operation") ? ", by the operation that launched them" : "");
    rls_figure_explain_means(chart, rows, FALSE);
    return chart;
}

const RlsFigure rls_figure_kernels = {
    "kernels",
    "GPU kernels",
    "the kernels and copies that took the most GPU time",
    "none of these runs recorded work on a GPU; 'rls-report --table problems' says whether it was missed",
    RLS_TAKES_PERCENT | RLS_TAKES_TOP,
    dimensions,
    panels,
    3,
    new_table,
    new_chart,
    .size = "seconds",
    .member = "process",
    .needs = "processes"};
