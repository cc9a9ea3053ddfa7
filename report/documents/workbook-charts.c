/* A list of bars as a native Excel chart. */
#include <math.h>

#include "report/documents/line.h"
#include "report/documents/workbook-private.h"

#define DATA_SHEET "Chart data"
#define MOST_LABEL_WIDTH 40
#define LEGEND_WIDTH 85 /* characters */
/* In pixels. */
#define CHART_WIDTH 580
#define ROW_HEIGHT 20
#define DEFAULT_WIDTH 480.0
#define DEFAULT_HEIGHT 288.0

static lxw_chart_font small_font = {.size = 9, .color = RLS_BOOK_INK};

RlsBookCharts rls_book_start_charts(RlsBook *self, lxw_worksheet *sheet)
{
    lxw_worksheet *data = workbook_add_worksheet(self->workbook, DATA_SHEET);
    if (data) {
        worksheet_set_column(data, 0, 0, MOST_LABEL_WIDTH + 4, NULL);
        worksheet_set_column(data, 1, RLS_PALETTE_SIZE, 18, NULL);
        worksheet_set_landscape(data);
        worksheet_fit_to_pages(data, 1, 0);
    } else {
        rls_book_check(self, LXW_ERROR_CREATING_TMPFILE);
    }
    return (RlsBookCharts){self, sheet, data};
}

static void write_label(RlsBookCharts *self, guint column, const char *label, lxw_format *format)
{
    g_autofree char *fitting = rls_line_shorten(label, MOST_LABEL_WIDTH);
    rls_book_write_text(self->book, self->data, self->data_row, column, fitting, format);
}

static void write_data(RlsBookCharts *self, const RlsBarList *list, const char *title, const char *code)
{
    rls_book_write_text(self->book, self->data, self->data_row, 0, title, self->book->text_heading);
    for (guint i = 0; i < list->series_count; i++)
        write_label(self, i + 1, list->series[i].name, self->book->number_heading);
    self->data_row++;
    for (guint bar = 0; bar < list->table->rows; bar++, self->data_row++) {
        write_label(self, 0, rls_text_table_get_text(list->table, (int)bar, 0), NULL);
        const double *pieces = rls_bar_list_get_pieces(list, bar);
        for (guint i = 0; i < list->series_count; i++)
            if (pieces[i] != 0 || list->series_count == 1)
                rls_book_write_number(self->book, self->data, self->data_row, i + 1,
                                      pieces[i] / (list->unit == RLS_AS_PERCENT ? 100 : 1), code);
    }
    self->data_row++;
}

static void paint_series(lxw_chart_series *series, RlsFill fill)
{
    static const uint8_t patterns[RLS_N_HATCHES] = {
        [RLS_HATCH_RISING] = LXW_CHART_PATTERN_LIGHT_UPWARD_DIAGONAL,
        [RLS_HATCH_FALLING] = LXW_CHART_PATTERN_LIGHT_DOWNWARD_DIAGONAL,
        [RLS_HATCH_CROSSED] = LXW_CHART_PATTERN_OUTLINED_DIAMOND,
        [RLS_HATCH_GRID] = LXW_CHART_PATTERN_LARGE_GRID,
    };
    if (fill.hatch == RLS_HATCH_NONE)
        chart_series_set_fill(series, &(lxw_chart_fill){.color = fill.color});
    else
        chart_series_set_pattern(series, &(lxw_chart_pattern){rls_palette_get_contrast(fill.color),
                                                              fill.color, patterns[fill.hatch]});
}

static void style_chart(lxw_chart *chart, const RlsBarList *list, const char *title)
{
    lxw_chart_line rule = {.color = RLS_BOOK_RULE};
    chart_title_set_name(chart, title);
    chart_title_set_name_font(chart, &(lxw_chart_font){.size = 12, .bold = LXW_TRUE, .color = RLS_BOOK_INK});
    chart_chartarea_set_line(chart, &rule);
    chart_set_series_gap(chart, 50);
    chart_legend_set_position(chart,
                              list->series_count > 1 ? LXW_CHART_LEGEND_BOTTOM : LXW_CHART_LEGEND_NONE);
    chart_legend_set_font(chart, &small_font);
    /* In a bar chart, y has the names and x the values. */
    chart_axis_set_reverse(chart->y_axis);
    chart_axis_set_crossing_max(chart->y_axis);
    chart_axis_set_interval_unit(chart->y_axis, 1);
    chart_axis_set_label_position(chart->y_axis, LXW_CHART_AXIS_LABEL_POSITION_LOW);
    chart_axis_set_major_tick_mark(chart->y_axis, LXW_CHART_AXIS_TICK_MARK_NONE);
    chart_axis_set_num_font(chart->y_axis, &small_font);
    chart_axis_set_line(chart->y_axis, &rule);
    chart_axis_set_num_font(chart->x_axis, &small_font);
    chart_axis_set_num_format(chart->x_axis, list->unit == RLS_AS_PERCENT ? "0%" : "General");
    chart_axis_set_line(chart->x_axis, &(lxw_chart_line){.none = LXW_TRUE});
    chart_axis_major_gridlines_set_line(chart->x_axis, &rule);
}

static void place_chart(RlsBookCharts *self, lxw_chart *chart, const RlsBarList *list)
{
    int longest = 1;
    for (guint i = 0; i < list->series_count; i++)
        longest = MAX(longest, MIN(rls_line_measure(list->series[i].name), MOST_LABEL_WIDTH));
    guint legend_columns = MAX(LEGEND_WIDTH / (longest + 4), 1);
    guint rows = 7 + MAX(list->table->rows, 3) * 3 / 2 + list->series_count / legend_columns;
    if (self->has_gap)
        rows = MAX(rows, self->bottom - self->top - 1);
    else
        self->top = self->bottom;
    self->bottom = MAX(self->bottom, self->top + rows + 1);
    lxw_chart_options place = {.x_offset = self->has_gap ? CHART_WIDTH + 10 : 0,
                               .x_scale = CHART_WIDTH / DEFAULT_WIDTH,
                               .y_scale = rows * ROW_HEIGHT / DEFAULT_HEIGHT};
    rls_book_check(self->book, worksheet_insert_chart_opt(self->sheet, self->top, 0, chart, &place));
    self->has_gap = !self->has_gap;
}

void rls_book_add_chart(RlsBookCharts *charts, const RlsBarList *list)
{
    double total = 0;
    rls_bar_list_measure(list, &total);
    const char *code = list->unit == RLS_AS_PERCENT ? "0.0%" : rls_book_choose_seconds(total / 100);
    g_autofree char *title = g_strconcat(list->title, list->unit == RLS_AS_PERCENT ? "" : " (s)", NULL);
    guint head = charts->data_row, last = head + list->table->rows;
    write_data(charts, list, title, code);
    uint8_t type = list->is_whole           ? LXW_CHART_BAR_STACKED_PERCENT
                   : list->series_count > 1 ? LXW_CHART_BAR_STACKED
                                            : LXW_CHART_BAR;
    lxw_chart *chart = workbook_add_chart(charts->book->workbook, type);
    for (guint i = 0; i < list->series_count; i++) {
        lxw_chart_series *series = chart_add_series(chart, NULL, NULL);
        chart_series_set_name_range(series, DATA_SHEET, head, i + 1);
        chart_series_set_categories(series, DATA_SHEET, head + 1, 0, last, 0);
        chart_series_set_values(series, DATA_SHEET, head + 1, i + 1, last, i + 1);
        paint_series(series, list->series[i].fill);
        if (type == LXW_CHART_BAR) {
            chart_series_set_labels(series);
            chart_series_set_labels_font(series, &small_font);
            chart_series_set_labels_num_format(series, code);
        }
    }
    style_chart(chart, list, title);
    place_chart(charts, chart, list);
}
