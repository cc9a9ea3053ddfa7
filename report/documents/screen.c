#include "report/documents/screen.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_WIDTH 100
#define LEAST_WIDTH 40
#define MOST_WIDTH 160
#define LEAST_NAME_WIDTH 18
#define MOST_LINES 8 /* of a paragraph */

void rls_screen_init(RlsScreen *self)
{
    const char *columns = g_getenv("COLUMNS"), *no_colour = g_getenv("NO_COLOR");
    gint64 width = columns ? g_ascii_strtoll(columns, NULL, 10) : 0;
    struct winsize size;
    if (width <= 0)
        width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : DEFAULT_WIDTH;
    *self = (RlsScreen){g_string_new(NULL), (int)CLAMP(width, LEAST_WIDTH, MOST_WIDTH),
                        isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
                            g_strcmp0(g_getenv("TERM"), "dumb") != 0};
}

void rls_screen_finish(RlsScreen *self)
{
    fputs(self->text->str, stdout);
    g_string_free(g_steal_pointer(&self->text), TRUE);
}

static int measure_character(const char *at)
{
    gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

int rls_screen_measure(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += measure_character(text);
    return width;
}

/* The end of the longest start of text that fits width. */
static const char *find_fitting_end(const char *text, int width)
{
    while (*text && (width -= measure_character(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

char *rls_screen_shorten(const char *text, int width)
{
    int whole = rls_screen_measure(text);
    if (whole <= width)
        return g_strdup(text);
    g_autofree char *head = g_strndup(text, find_fitting_end(text, width * 3 / 5) - text);
    int room = width - 1 - rls_screen_measure(head);
    const char *tail = text;
    for (; *tail && (whole > room || measure_character(tail) == 0); tail = g_utf8_next_char(tail))
        whole -= measure_character(tail);
    return g_strconcat(head, "…", tail, NULL);
}

void rls_screen_add(RlsScreen *self, const char *style, const char *text)
{
    gboolean styled = style && self->colours && *text;
    if (styled)
        g_string_append_printf(self->text, "\033[%sm", style);
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        gboolean reorders =
            (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069); /* the rest of the line */
        if (!reorders)
            g_string_append_unichar(self->text, c == 0x2028 || c == 0x2029 ? ' ' : c);
    }
    g_string_append(self->text, styled ? "\033[0m" : "");
}

/* Takes the nearest of the 6 x 6 x 6 colours, which more terminals show than 24-bit ones. */
void rls_screen_add_coloured(RlsScreen *self, RlsColor colour, const char *text)
{
    int number = 0;
    for (int shift = 16; shift >= 0; shift -= 8) {
        int value = (int)(colour >> shift & 0xFF);
        number = number * 6 + (value < 48 ? 0 : value < 115 ? 1 : (value - 35) / 40);
    }
    g_autofree char *style = g_strdup_printf("38;5;%d", 16 + number);
    rls_screen_add(self, style, text);
}

/* Exactly width cells. */
static void add_cell(RlsScreen *self, const char *style, const char *text, int width, gboolean right)
{
    g_autofree char *fitting = rls_screen_shorten(text, width);
    int spaces = MAX(width - rls_screen_measure(fitting), 0);
    g_string_append_printf(self->text, "%*s", right ? spaces : 0, "");
    rls_screen_add(self, style, fitting);
    g_string_append_printf(self->text, "%*s", right ? 0 : spaces, "");
}

void rls_screen_end_line(RlsScreen *self)
{
    while (self->text->len > 0 && self->text->str[self->text->len - 1] == ' ')
        g_string_truncate(self->text, self->text->len - 1);
    g_string_append_c(self->text, '\n');
}

void rls_screen_add_heading(RlsScreen *self, const char *style, const char *title, const char *remark)
{
    if (self->text->len > 0)
        rls_screen_end_line(self);
    int room = self->width - (remark ? RLS_SCREEN_GAP + rls_screen_measure(remark) : 0);
    gboolean with_remark = remark && room >= rls_screen_measure(title);
    g_autofree char *fitting = rls_screen_shorten(title, self->width);
    rls_screen_add(self, style, fitting);
    g_string_append_printf(self->text, "%*s", RLS_SCREEN_GAP, "");
    rls_screen_add(self, RLS_DIM, with_remark ? remark : "");
    rls_screen_end_line(self);
    if (remark && !with_remark)
        rls_screen_add_paragraph(self, RLS_DIM, "  ", remark);
}

void rls_screen_add_paragraph(RlsScreen *self, const char *style, const char *lead, const char *text)
{
    int indent = rls_screen_measure(lead), room = self->width - indent;
    g_autofree char *bounded = rls_screen_shorten(text, MAX(room, DEFAULT_WIDTH) * MOST_LINES);
    for (const char *rest = bounded; *rest;) {
        const char *end = find_fitting_end(rest, room);
        const char *space = *end ? memrchr(rest, ' ', end - rest + 1) : NULL;
        end = space && space > rest ? space : end;
        g_autofree char *line = g_strndup(rest, end - rest);
        add_cell(self, RLS_PLAIN, rest == bounded ? lead : "", indent, FALSE);
        rls_screen_add(self, style, line);
        rls_screen_end_line(self);
        rest = end + strspn(end, " ");
    }
}

int *rls_screen_fit_grid(const RlsGrid *grid, int room)
{
    int *widths = g_new(int, grid->headings->len);
    for (guint column = 0; column < grid->headings->len; column++) {
        widths[column] = rls_screen_measure(rls_grid_get_heading(grid, column)->title);
        for (guint row = 0; row < rls_grid_count_rows(grid); row++)
            widths[column] = MAX(widths[column], rls_screen_measure(rls_grid_get(grid, row, column)));
    }
    rls_grid_fit(grid, widths, room, RLS_SCREEN_GAP, LEAST_NAME_WIDTH);
    return widths;
}

void rls_screen_add_row(RlsScreen *self, const RlsGrid *grid, const int *widths, int row)
{
    for (guint column = 0; column < grid->headings->len; column++) {
        const RlsHeading *heading = rls_grid_get_heading(grid, column);
        if (widths[column] == 0)
            continue;
        g_string_append_printf(self->text, "%*s", RLS_SCREEN_GAP, "");
        add_cell(self, row < 0 ? RLS_DIM : RLS_PLAIN,
                 row < 0 ? heading->title : rls_grid_get(grid, row, column), widths[column],
                 heading->numeric);
    }
}

void rls_screen_add_grid(RlsScreen *self, const RlsGrid *grid)
{
    g_autofree int *widths = rls_screen_fit_grid(grid, self->width - RLS_SCREEN_GAP);
    for (int row = -1; row < (int)rls_grid_count_rows(grid); row++) {
        rls_screen_add_row(self, grid, widths, row);
        rls_screen_end_line(self);
    }
}
