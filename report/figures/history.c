/* The breakdown over time: the shares of the operations, piled up. */
#include "report/figures/over-time.h"

static const char *const dimensions[] = {"operation", "category", NULL};
static const char *const subjects[] = {"workload", "config", "process", NULL};

enum {
    PANEL,
    NAME,
    TIME,
    LOW,
    HIGH,
    SHARE
};

static RlsTable *new_table(RlsDataset *dataset, const RlsFigureOptions *options, GError **error)
{
    return rls_over_time_trim_table(rls_dataset_new_mean_history(dataset, error), options);
}

/* The shares in the stretches of the rows from first up to end, with a channel for each entry of names.
 * totals gets their shares of all that time. */
static RlsTimeSeries *new_shares(const RlsTable *rows, guint first, guint end, const RlsSeries *names,
                                 double *totals)
{
    RlsTimeSeries *shares = rls_time_series_new(rls_series_count(names));
    guint starts = rls_table_column(rows, "start_seconds"),
          lengths = rls_table_column(rows, "stretch_seconds");
    guint times = rls_table_column(rows, "seconds");
    guint column = rls_table_column(rows, rls_series_get_dimension(names));
    double whole = 0;
    for (guint row = first; row < end;) {
        double start = rls_table_get_number(rows, row, starts), sum = 0;
        double *values = rls_time_series_add(shares, start, start + rls_table_get_number(rows, row, lengths));
        do {
            double seconds = fmax(rls_table_get_number(rows, row, times), 0);
            guint channel = rls_series_find(names, rls_table_get_text(rows, row, column));
            values[channel] += seconds;
            totals[channel] += seconds;
            sum += seconds;
        } while (++row < end && rls_table_get_number(rows, row, starts) == start);
        for (guint i = 0; sum > 0 && i < shares->channels; i++)
            values[i] *= 100 / sum;
        whole += sum;
    }
    for (guint i = 0; whole > 0 && i < shares->channels; i++)
        totals[i] *= 100 / whole;
    return shares;
}

/* Adds the outline of each area of one panel. A row without values breaks it. */
static void add_areas(RlsTable *areas, const char *panel, const RlsSeries *names, const GArray *points,
                      const double *values, const double *totals)
{
    guint count = rls_series_count(names);
    g_autofree double *levels = g_new0(double, points->len + 1);
    for (guint channel = 0; channel < count; channel++) {
        for (guint i = 0; totals[channel] > 0 && i < points->len; i++) {
            const RlsCurvePoint *point = &g_array_index(points, RlsCurvePoint, i);
            guint row = 0;
            for (int copies = point->follows_gap ? 2 : 1; copies > 0; copies--) {
                rls_table_set_text(areas, row = rls_table_add_row(areas), PANEL, panel);
                rls_table_set_text(areas, row, NAME, rls_series_get_name(names, channel));
                rls_table_set_number(areas, row, TIME, point->time);
            }
            rls_table_set_number(areas, row, LOW, levels[i]);
            levels[i] = fmin(levels[i] + values[(gsize)i * count + channel], 100);
            rls_table_set_number(areas, row, HIGH, levels[i]);
            rls_table_set_number(areas, row, SHARE, totals[channel]);
        }
    }
}

static RlsChart *new_chart(RlsTable *all, const RlsFigureOptions *options, GError **error)
{
    if (options->in_report && rls_over_time_is_trivial(all))
        return rls_figure_fail_empty(error, "the runs are too short");
    /* The reader of a report cannot ask for categories. */
    const char *by = options->by                                                      ? options->by
                     : options->in_report && rls_figure_is_constant(all, "operation") ? "category"
                                                                                      : "operation";
    RlsTable *rows = rls_table_sort(all, RLS_KEYS(RLS_PANEL), "start_seconds", RLS_RISING);
    guint limit = options->top > 0 ? MIN(options->top, RLS_PALETTE_SIZE - 1) + 1 : RLS_PALETTE_SIZE;
    RlsSeries *names = rls_series_new_short(rows, by, "seconds", options->labels, limit);
    RlsChart *chart =
        rls_chart_new(rls_scale_new_time(RLS_OVER_TIME_AXIS),
                      rls_scale_new_linear("Share of time", RLS_AXIS_SHARE), names, RLS_CHART_STACKED);
    rls_chart_keep(chart, rows);
    RlsTable *panels = rls_chart_keep(chart, rls_over_time_new_panels(rows, "stretch_seconds", options));
    RlsTable *areas = rls_chart_keep(
        chart, rls_table_new("areas", (const RlsColumn[]){{RLS_PANEL},
                                                          {by},
                                                          {"seconds", RLS_TYPE_SECONDS},
                                                          {"low", RLS_TYPE_REAL},
                                                          {"high", RLS_TYPE_REAL},
                                                          {"overall_percent", RLS_TYPE_PERCENT},
                                                          {NULL}}));

    RlsSmoothing smoothing = {0};
    guint column = rls_table_column(rows, RLS_PANEL), pitches = rls_table_column(panels, "pitch_seconds");
    for (guint first = 0, end = 0, panel = 0; first < rls_table_count_rows(rows); first = end, panel++) {
        end = rls_table_find_group_end(rows, first, column, column);
        g_autofree double *totals = g_new0(double, rls_series_count(names));
        g_autoptr(RlsTimeSeries) shares = new_shares(rows, first, end, names, totals);
        g_autoptr(GArray) points =
            rls_time_series_list_points(shares, rls_table_get_number(panels, panel, pitches));
        g_autofree double *values = rls_over_time_smooth(shares, points, &smoothing);
        add_areas(areas, rls_table_get_text(rows, first, column), names, points, values, totals);
    }
    rls_chart_add(
        chart, &rls_mark_area, areas,
        (RlsChannels){{"seconds"}, "high", "low", .fill = by, .line = by, .tips = {"overall_percent"}});
    rls_over_time_add_regions(chart, panels);

    if (!g_str_equal(by, "operation"))
        rls_chart_set_title(chart, "Categories over time");
    if (!rls_over_time_explain(chart, "Shares are", &smoothing))
        rls_chart_explain(chart, "The share of each %s in each stretch of time.", by);
    g_autoptr(RlsTable) most = rls_table_group(rows, NULL, RLS_MEASURES({"repetitions", RLS_MAX}));
    if (rls_table_get_number(most, 0, 0) > 1)
        rls_chart_explain(chart, "Shows the first repetition.");
    rls_figure_explain_averaged(chart, rows);
    return chart;
}

const RlsFigure rls_figure_history = {
    "history",
    "Operations over time",
    "the share of each operation over time",
    "none of these runs has a breakdown over time; record one with 'rls-prof -- COMMAND'",
    RLS_TAKES_TOP,
    dimensions,
    subjects,
    4,
    new_table,
    new_chart,
    .size = "seconds",
    .member = "process",
    .needs = "stretches",
    .facets = subjects,
    .is_over_time = TRUE};
