#include "report/documents/line.h"

#include "common/format.h"

char *rls_line_new(const char *text)
{
    g_autofree char *visible = rls_format_line(text);
    GString *line = g_string_new(NULL);
    for (const char *at = visible; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        gboolean reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
        if (!reorders)
            g_string_append_unichar(line, c == 0x2028 || c == 0x2029 ? ' ' : c);
    }
    return g_string_free(line, FALSE);
}

static int measure_character(const char *at)
{
    if ((guchar)*at < 0x80)
        return 1;
    gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

int rls_line_measure(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += measure_character(text);
    return width;
}

const char *rls_line_find_fit(const char *text, int width)
{
    while (*text && (width -= measure_character(text)) >= 0)
        text = g_utf8_next_char(text);
    return text;
}

char *rls_line_shorten(const char *text, int width)
{
    int whole = rls_line_measure(text);
    if (whole <= width)
        return g_strdup(text);
    g_autofree char *head = g_strndup(text, rls_line_find_fit(text, width * 3 / 5) - text);
    int room = width - 1 - rls_line_measure(head);
    const char *tail = text;
    for (; *tail && (whole > room || measure_character(tail) == 0); tail = g_utf8_next_char(tail))
        whole -= measure_character(tail);
    return g_strconcat(head, "…", tail, NULL);
}
