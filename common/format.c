#include "common/format.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *other_name;
    double size, limit;
} units[] = {{"ns", "nsec", 1e-9, 999.5},  {"µs", "us", 1e-6, 999.5}, {"ms", "msec", 1e-3, 999.5},
             {"s", "", 1, 119.5},          {"min", "m", 60, 119.5},   {"h", "hr", 3600, 47.95},
             {"d", "day", 86400, INFINITY}};

gboolean rls_parse_duration(const char *text, double *seconds)
{
    char *unit = NULL;
    double number = g_ascii_strtod(text, &unit);
    if (unit == text || !isfinite(number) || number < 0)
        return FALSE;
    unit += strspn(unit, " ");
    for (guint i = 0; i < G_N_ELEMENTS(units); i++) {
        *seconds = number * units[i].size;
        if (g_ascii_strcasecmp(unit, units[i].name) == 0 ||
            g_ascii_strcasecmp(unit, units[i].other_name) == 0)
            return TRUE;
    }
    return FALSE;
}

static guint pick_unit(double seconds)
{
    guint i = 0;
    while (i + 1 < G_N_ELEMENTS(units) && fabs(seconds) / units[i].size >= units[i].limit)
        i++;
    return i;
}

char *rls_format_duration_among(double seconds, double longest)
{
    if (seconds == 0)
        return g_strdup("0 s");
    guint i = pick_unit(seconds), common = pick_unit(longest);
    if (common > i && units[common].size > 1 && fabs(seconds) >= 0.1 * units[common].size)
        i = common;
    double value = seconds / units[i].size;
    int decimals = i == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return g_strdup_printf("%.*f %s", decimals, value, units[i].name);
}

char *rls_format_duration(double seconds)
{
    return rls_format_duration_among(seconds, 0);
}

gboolean rls_parse_size(const char *text, gint64 *bytes)
{
    static const char prefixes[] = "kmgt";
    *bytes = G_MAXINT64;
    if (g_ascii_strcasecmp(text, "all") == 0)
        return TRUE;
    char *unit = NULL;
    double size = g_ascii_strtod(text, &unit);
    if (unit == text)
        return FALSE;
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr(prefixes, g_ascii_tolower(*unit)) : NULL;
    if (prefix) {
        gboolean is_binary = g_ascii_tolower(*++unit) == 'i';
        size *= pow(is_binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
        unit += is_binary;
    }
    unit += g_ascii_tolower(*unit) == 'b';
    if (*unit || !(size >= 0 && size < 1e18))
        return FALSE;
    *bytes = llround(size);
    return TRUE;
}

char *rls_format_percent(double percent)
{
    if (fabs(percent) < 0.05)
        return g_strdup("0.0%");
    return g_strdup_printf("%.*f%%", fabs(percent) < 9.95 ? 1 : 0, percent);
}

char *rls_format_integer(gint64 number)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT, number);
    for (gssize at = (gssize)text->len - 3; at > (number < 0); at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

char *rls_format_count(gint64 count, const char *noun)
{
    g_autofree char *number = rls_format_integer(count);
    return g_strconcat(number, " ", noun, count == 1 ? "" : g_str_has_suffix(noun, "ss") ? "es" : "s", NULL);
}

char *rls_format_line(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_sized_new(strlen(valid));
    for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
        gunichar c = g_utf8_get_char(p);
        g_string_append_unichar(line, c < 0x20 ? 0x2400 + c : g_unichar_iscntrl(c) ? 0xFFFD : c);
    }
    return g_string_free(line, FALSE);
}

const char *rls_shorten_path(const char *path)
{
    g_autofree char *here = getcwd(NULL, 0);
    return here && g_str_has_prefix(path, here) && path[strlen(here)] == '/' ? path + strlen(here) + 1 : path;
}

int rls_compare_natural(const char *a, const char *b)
{
    return strverscmp(a, b);
}

int rls_compare_natural_items(gconstpointer a, gconstpointer b)
{
    return rls_compare_natural(*(char *const *)a, *(char *const *)b);
}
