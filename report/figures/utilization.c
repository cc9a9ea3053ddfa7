/* How busy each device was, by the machine's own counters: as box plots, and over time. */
#include "report/figures/figure-private.h"

#define ADVICE                                                                                            \
    "none of these runs has utilisation samples; record one with 'rls-prof -- COMMAND', or put a log of " \
    "nvidia-smi in its folder"

#define MAX_DEVICES 24 /* of a run, for each to be shown by itself */
#define POOLED "Machines are pooled."

static const char *const panels[] = {"workload", "config", NULL};

static RlsTable *new_table(RlsDataset *dataset, G_GNUC_UNUSED const RlsFigureOptions *options, GError **error)
{
    return rls_dataset_new_samples(dataset, FALSE, error);
}

static gboolean has_several_machines(const RlsTable *rows)
{
    return rls_table_count_groups(rows, RLS_KEYS("run", "machine")) >
           rls_table_count_groups(rows, RLS_KEYS("run"));
}

static gboolean pools_machines(const RlsTable *rows)
{
    return has_several_machines(rows) && rls_table_count_groups(rows, RLS_KEYS("run", "machine", "device")) >
                                             MAX_DEVICES * rls_table_count_groups(rows, RLS_KEYS("run"));
}

/* Adds a column that names each device, with its machine where a run has a few, and returns its name. */
static const char *name_devices(RlsTable *rows)
{
    if (!has_several_machines(rows) || pools_machines(rows))
        return "device";
    rls_figure_name_rows(rows, "machine_and_device", NULL, RLS_KEYS("machine", "device"));
    return "machine_and_device";
}

static RlsChart *new_boxes(RlsTable *rows, G_GNUC_UNUSED const RlsFigureOptions *options,
                           G_GNUC_UNUSED GError **error)
{
    const char *device = name_devices(rows);
    rls_figure_name_rows(rows, "bar", RLS_KEYS(RLS_PANEL, "workload"), RLS_KEYS("config"));
    RlsTable *boxes = rls_table_group(
        rows, RLS_KEYS(RLS_PANEL, "workload", "bar", device),
        RLS_MEASURES({"percent", RLS_LOWER_FENCE, "low"}, {"percent", RLS_LOWER_QUARTILE, "lower_quartile"},
                     {"percent", RLS_MEDIAN, "median"}, {"percent", RLS_UPPER_QUARTILE, "upper_quartile"},
                     {"percent", RLS_UPPER_FENCE, "high"}, {"percent", RLS_MEAN, "mean"},
                     {"percent", RLS_COUNT, "samples"}));
    RlsChart *chart = rls_chart_new(rls_scale_new_band(RLS_BANDS_NAMED),
                                    rls_scale_new_linear("Utilisation", RLS_AXIS_SHARE), NULL, 0);
    RlsChannels channels = {{"workload", "bar", device},
                            "high",
                            "low",
                            .tips = {"upper_quartile", "median", "lower_quartile", "mean", "samples"}};
    rls_chart_add(chart, &rls_mark_whisker, rls_chart_keep(chart, boxes), channels);
    RlsChannels box = channels;
    box.y = "upper_quartile";
    box.y_start = "lower_quartile";
    box.color = rls_palette_colors[RLS_SKY];
    rls_chart_add(chart, &rls_mark_bar, boxes, box);
    channels.y = "median";
    rls_chart_add(chart, &rls_mark_tick, boxes, channels);
    rls_chart_explain(chart, "Median and quartiles of all samples; whiskers to 1.5 IQR.");
    if (pools_machines(rows))
        rls_chart_explain(chart, POOLED);
    return chart;
}

static RlsChart *new_lines(RlsTable *all, const RlsFigureOptions *options, GError **error)
{
    const char *device = name_devices(all);
    if (options->in_report && rls_figure_is_constant(all, "seconds"))
        return rls_figure_fail_empty(error, "there is only one sample");
    g_autoptr(RlsTable) first = rls_table_head(all, RLS_KEYS(RLS_PANEL), RLS_KEYS(RLS_PANEL, "run"), 1);
    g_autoptr(RlsTable) rows = rls_table_sort(first, RLS_KEYS(RLS_PANEL, device), "seconds", RLS_RISING);
    gboolean binned = rls_table_bin(rows, RLS_KEYS(RLS_PANEL), "seconds", RLS_MAX_POINTS);
    RlsTable *points =
        rls_table_group(rows, RLS_KEYS(RLS_PANEL, device, "seconds"),
                        RLS_MEASURES({"percent", RLS_MEAN, "utilisation"}, {"percent", RLS_MIN, "low"},
                                     {"percent", RLS_MAX, "high"}, {"memory_bytes", RLS_MAX}));
    RlsChart *chart = rls_chart_new(rls_scale_new_linear("Time", RLS_AXIS_SECONDS),
                                    rls_scale_new_linear("Utilisation", RLS_AXIS_SHARE),
                                    rls_series_new(points, device, NULL, options->labels), RLS_CHART_LINES);
    rls_chart_add(chart, &rls_mark_ribbon, rls_chart_keep(chart, points),
                  (RlsChannels){{"seconds"}, "high", "low", .fill = device, .line = device});
    RlsChannels channels = {{"seconds"},
                            "utilisation",
                            .fill = device,
                            .line = device,
                            .tips = {"seconds", "utilisation", "memory_bytes"}};
    rls_chart_add(chart, &rls_mark_line, points, channels);
    if (rls_figure_has_positive(points, "memory_bytes")) {
        rls_chart_add_pane(chart, rls_scale_new_linear("Memory", RLS_AXIS_BYTES), 0.5);
        channels.y = "memory_bytes";
        rls_chart_add(chart, &rls_mark_line, points, channels);
    }
    rls_chart_explain(chart, binned ? "Neighbouring samples are averaged, and the band spans them."
                                    : "One point for each sample.");
    if (pools_machines(all))
        rls_chart_explain(chart, POOLED);
    if (rls_table_count_rows(rows) < rls_table_count_rows(all))
        rls_chart_explain(chart, "Shows the first repetition.");
    return chart;
}

const RlsFigure rls_figure_utilization = {
    "utilization", "Utilisation",     "box plots of how busy each CPU and GPU was",
    ADVICE,        .report_limit = 8, new_table,
    new_boxes,     .size = "percent", .member = "device"};
const RlsFigure rls_figure_utilization_time = {"utilization-time",
                                               "Utilisation over time",
                                               "the same over time, with memory",
                                               ADVICE,
                                               .panels = panels,
                                               4,
                                               new_table,
                                               new_lines,
                                               .size = "percent",
                                               .member = "device"};
