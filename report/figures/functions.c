/* The functions that took the most time themselves. */
#include "report/figures/figure-private.h"

static const char *const dimensions[] = {"category", "operation", NULL};
static const char *const panels[] = {"workload", "config", "process", NULL};

static RlsTable *new_table(RlsDataset *dataset, G_GNUC_UNUSED const RlsFigureOptions *options, GError **error)
{
    return rls_dataset_new_mean_functions(dataset, error);
}

static RlsChart *new_chart(RlsTable *rows, const RlsFigureOptions *options, G_GNUC_UNUSED GError **error)
{
    RlsChart *chart =
        rls_figure_new_ranking(rows, "function", options->by ? options->by : "category", "self_seconds",
                               options->percent ? "Share of self time" : "Self time", options);
    rls_chart_explain(chart, "Time in the function itself, not in those it calls, summed over threads.");
    rls_figure_explain_means(chart, rows, FALSE);
    return chart;
}

const RlsFigure rls_figure_functions = {"functions",
                                        "Functions",
                                        "the functions that took the most time themselves",
                                        "none of these runs recorded functions; record one with 'rls-prof "
                                        "--mode trace -- COMMAND', or give a VizTracer or cProfile file",
                                        RLS_TAKES_PERCENT | RLS_TAKES_TOP,
                                        dimensions,
                                        panels,
                                        3,
                                        new_table,
                                        new_chart,
                                        .size = "self_seconds",
                                        .member = "process",
                                        .needs = "processes"};
