#include "report/top/screen.h"

#include <math.h>
#include <stdlib.h>

#include "report/documents/line.h"

#define GAP 3

static void text_clear(gpointer data)
{
    g_free(((RlsScreenText *)data)->text);
}

RlsScreen *rls_screen_new(int width, int height, gboolean is_ascii)
{
    RlsScreen self = {MAX(width, 1), MAX(height, 1), is_ascii,
                      .texts = g_array_new(FALSE, FALSE, sizeof(RlsScreenText))};
    g_array_set_clear_func(self.texts, text_clear);
    return g_memdup2(&self, sizeof self);
}

void rls_screen_free(RlsScreen *self)
{
    g_array_unref(self->texts);
    g_free(self);
}

int rls_screen_measure(const char *text)
{
    g_autofree char *line = rls_line_new(text);
    return rls_line_measure(line);
}

/* Each character keeps its width. */
static char *dup_as_ascii(const char *text)
{
    static const char *const stand_ins[] = {"…~", "█#", "░.", "µu", "‘'", "’'"};
    GString *ascii = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        g_autofree char *character = g_strndup(at, g_utf8_next_char(at) - at);
        char shown = (guchar)*at < 0x80 ? *at : '?';
        for (gsize i = 0; i < G_N_ELEMENTS(stand_ins); i++)
            shown = g_str_has_prefix(stand_ins[i], character) ? stand_ins[i][strlen(character)] : shown;
        for (int cells = rls_line_measure(character); cells > 0; cells--)
            g_string_append_c(ascii, shown);
    }
    return g_string_free(ascii, FALSE);
}

void rls_screen_add_cell(RlsScreen *self, RlsInk ink, int width, const char *text)
{
    int room = MIN(abs(width), self->width - self->column);
    if (room > 0 && *text) {
        g_autofree char *line = rls_line_new(text), *fitting = rls_line_shorten(line, room);
        RlsScreenText added = {self->row, self->column + (width < 0 ? room - rls_line_measure(fitting) : 0),
                               ink, self->is_ascii ? dup_as_ascii(fitting) : g_strdup(fitting)};
        g_array_append_val(self->texts, added);
    }
    self->column += abs(width);
}

void rls_screen_add(RlsScreen *self, RlsInk ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    int width = rls_screen_measure(text);
    rls_screen_add_cell(self, ink, MIN(width, self->width), text);
}

static void repeat(RlsScreen *self, RlsInk ink, const char *character, int count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append(text, character);
    rls_screen_add_cell(self, ink, MAX(count, 0), text->str);
}

void rls_screen_add_bar(RlsScreen *self, int width, double share, gboolean shows_rest)
{
    int room = MAX(MIN(width, self->width - self->column), 0);
    int full = share > 0 ? (int)lround(fmin(share, 1) * room) : 0;
    repeat(self, RLS_INK_BAR, "█", full);
    repeat(self, RLS_INK_QUIET, shows_rest ? "░" : "", room - full);
}

gboolean rls_screen_add_optional(RlsScreen *self, RlsInk ink, const char *text)
{
    int gap = self->column ? GAP : 0;
    if (gap && self->column + gap + rls_screen_measure(text) > self->width)
        return FALSE;
    self->column += gap;
    rls_screen_add(self, ink, "%s", text);
    return TRUE;
}

void rls_screen_add_paragraph(RlsScreen *self, RlsInk ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *given = g_strdup_vprintf(format, arguments), *text = rls_line_new(given);
    va_end(arguments);
    for (const char *at = text; *at; at += strspn(at, " ")) {
        const char *end = rls_line_find_fit(at, self->width);
        const char *space = *end ? memrchr(at, ' ', end + 1 - at) : NULL;
        end = space && space > at ? space : end > at ? end : g_utf8_next_char(at);
        rls_screen_add(self, ink, "%.*s", (int)(end - at), at);
        rls_screen_end_line(self);
        at = end;
    }
}

void rls_screen_end_line(RlsScreen *self)
{
    self->row++;
    self->column = 0;
}

void rls_screen_print(const RlsScreen *self, FILE *output)
{
    int row = 0, column = 0;
    for (guint i = 0; i < self->texts->len; i++) {
        const RlsScreenText *text = &g_array_index(self->texts, RlsScreenText, i);
        for (; row < text->row; row++, column = 0)
            fputc('\n', output);
        fprintf(output, "%*s%s", MAX(text->column - column, 0), "", text->text);
        column = MAX(column, text->column) + rls_line_measure(text->text);
    }
    if (self->texts->len)
        fputc('\n', output);
}
