/* The kernels and copies that kept the GPU busy the longest. */
#include "report/figures/figure-private.h"

static const char *const dimensions[] = {"operation", "kind", "device", NULL};
static const char *const panels[] = {"workload", "config", "process", NULL};

static RlsTable *new_table(RlsDataset *dataset, const RlsFigureOptions *options, GError **error)
{
    return rls_dataset_new_mean_kernels(
        dataset, g_strcmp0(options->by, "device") == 0 || g_strcmp0(options->facet, "device") == 0, error);
}

static RlsChart *new_chart(RlsTable *rows, const RlsFigureOptions *options, G_GNUC_UNUSED GError **error)
{
    const char *by = options->by                                 ? options->by
                     : rls_figure_is_constant(rows, "operation") ? "kind"
                                                                 : "operation";
    rls_figure_add_short_names(rows, "kernel", rls_figure_dup_short_symbol);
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
