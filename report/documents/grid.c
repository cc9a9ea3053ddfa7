#include "report/documents/grid.h"

#include <math.h>

#include "common/format.h"

RlsGrid *rls_grid_new(const RlsHeading *headings)
{
    RlsGrid *self = g_new(RlsGrid, 1);
    *self = (RlsGrid){g_array_new(FALSE, FALSE, sizeof(RlsHeading)), g_ptr_array_new_with_free_func(g_free)};
    for (; headings->title; headings++)
        g_array_append_vals(self->headings, headings, 1);
    return self;
}

void rls_grid_free(RlsGrid *self)
{
    g_array_unref(self->headings);
    g_ptr_array_unref(self->cells);
    g_free(self);
}

void rls_grid_add(RlsGrid *self, const char *text)
{
    g_ptr_array_add(self->cells, rls_format_line(text ? text : ""));
}

void rls_grid_take(RlsGrid *self, char *text)
{
    rls_grid_add(self, text);
    g_free(text);
}

void rls_grid_add_duration(RlsGrid *self, double seconds, double longest)
{
    rls_grid_take(self, isnan(seconds) ? NULL : rls_format_duration_among(seconds, longest));
}

void rls_grid_add_percent(RlsGrid *self, double percent)
{
    rls_grid_take(self, isnan(percent) ? NULL : rls_format_percent(percent));
}

static char *format_change(double percent)
{
    g_autofree char *text = rls_format_percent(percent);
    return g_strconcat(percent >= 0.05 ? "+" : "", text, NULL);
}

void rls_grid_add_change(RlsGrid *self, double percent)
{
    rls_grid_take(self, isnan(percent) ? NULL : format_change(percent));
}

void rls_grid_add_interval(RlsGrid *self, double low, double high)
{
    g_autofree char *from = format_change(low), *to = format_change(high);
    rls_grid_take(self, isnan(low) || isnan(high) ? NULL : g_strconcat(from, " to ", to, NULL));
}

void rls_grid_remove_column(RlsGrid *self, guint column)
{
    for (guint row = rls_grid_count_rows(self); row-- > 0;)
        g_ptr_array_remove_index(self->cells, row * self->headings->len + column);
    g_array_remove_index(self->headings, column);
}

void rls_grid_remove_empty_columns(RlsGrid *self)
{
    guint rows = rls_grid_count_rows(self);
    for (guint column = self->headings->len; column-- > 1;) {
        guint row = 0;
        while (row < rows && !*rls_grid_get(self, row, column))
            row++;
        if (row == rows)
            rls_grid_remove_column(self, column);
    }
}

guint rls_grid_count_rows(const RlsGrid *self)
{
    return self->cells->len / self->headings->len;
}

const RlsHeading *rls_grid_get_heading(const RlsGrid *self, guint column)
{
    return &g_array_index(self->headings, RlsHeading, column);
}

const char *rls_grid_get(const RlsGrid *self, guint row, guint column)
{
    return self->cells->pdata[row * self->headings->len + column];
}

static int width_when_capped(const RlsGrid *self, const int *widths, int gap, int cap)
{
    int total = -gap;
    for (guint i = 0; i < self->headings->len; i++)
        if (widths[i] > 0)
            total += gap + (rls_grid_get_heading(self, i)->numeric ? widths[i] : MIN(widths[i], cap));
    return total;
}

void rls_grid_fit(const RlsGrid *self, int *widths, int room, int gap, int least)
{
    while (width_when_capped(self, widths, gap, least) > room) {
        guint last = 0, most = 0;
        for (guint i = 0; i < self->headings->len; i++) {
            if (widths[i] > 0 && rls_grid_get_heading(self, i)->spare > most) {
                most = rls_grid_get_heading(self, i)->spare;
                last = i;
            }
        }
        if (most == 0)
            break;
        widths[last] = 0;
    }
    int cap = room;
    while (cap > 1 && width_when_capped(self, widths, gap, cap) > room)
        cap--;
    for (guint i = 0; i < self->headings->len; i++)
        if (!rls_grid_get_heading(self, i)->numeric)
            widths[i] = MIN(widths[i], cap);
}

const char *rls_text_at(const RlsTable *table, guint row, const char *column)
{
    return rls_table_get_text(table, row, rls_table_column(table, column));
}

double rls_number_at(const RlsTable *table, guint row, const char *column)
{
    return rls_table_get_number(table, row, rls_table_column(table, column));
}
