#include "plot_index/scan/span.h"

#include "plot_index/model/times.h"

/* The code unit of a \uXXXX at p, or -1. */
static int read_code_unit(const char *p, const char *end)
{
    if (end - p < 6 || p[0] != '\\' || p[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(p[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(p[i]);
    }
    return unit;
}

static gboolean unescape(const char *p, const char *end, GString *text)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (const char *slash; (slash = memchr(p, '\\', end - p));) {
        g_string_append_len(text, p, slash - p);
        const char *letter = slash + 1 < end ? memchr(letters, slash[1], sizeof letters - 1) : NULL;
        int unit = read_code_unit(slash, end);
        if (letter) {
            g_string_append_c(text, meanings[letter - letters]);
            p = slash + 2;
        } else if (unit >= 0) {
            p = slash + 6;
            int low = unit >> 10 == 0x36 ? read_code_unit(p, end) : -1;
            if (low >= 0 && low >> 10 == 0x37) {
                unit = 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff);
                p += 6;
            }
            g_string_append_unichar(text, unit && g_unichar_validate(unit) ? unit : 0xFFFD);
        } else {
            return FALSE;
        }
    }
    g_string_append_len(text, p, end - p);
    return TRUE;
}

char *rls_span_dup_text(RlsSpan span, gboolean *repaired)
{
    if (span.size == 0)
        return g_strdup("");
    g_autoptr(GString) text = g_string_sized_new(span.size);
    gboolean literal = !unescape(span.data, span.data + span.size, text);
    if (literal)
        g_string_append_len(g_string_truncate(text, 0), span.data, (gssize)span.size);
    if (repaired && (literal || !g_utf8_validate_len(text->str, text->len, NULL)))
        *repaired = TRUE;
    return g_utf8_make_valid(text->str, (gssize)text->len);
}

static inline const char *skip_digits(const char *p, const char *end)
{
    while (p < end && (guchar)(*p - '0') < 10)
        p++;
    return p;
}

static gboolean read_exponent(const char *p, const char *end, int *exponent)
{
    if ((*p++ | 0x20) != 'e' || p == end)
        return FALSE;
    int sign = *p == '-' ? -1 : 1;
    p += *p == '-' || *p == '+';
    if (p == end || skip_digits(p, end) != end)
        return FALSE;
    for (*exponent = 0; p < end; p++)
        *exponent = MIN(*exponent * 10 + (*p - '0'), 9999);
    *exponent *= sign;
    return TRUE;
}

/* What nearly every trace writes: digits, and no more decimals than are kept. */
static inline gboolean read_plain(const char *p, const char *end, int digits, guint64 *value)
{
    const char *start = p;
    guint64 sum = 0;
    for (; end - p >= 8 && !rls_word_find_outside(rls_load_word(p), '0', '9'); p += 8) {
        /* Neighbours merge into two, four and eight digits. */
        guint64 word = rls_load_word(p) & RLS_EACH_BYTE(0x0f);
        word = (word * 10 + (word >> 8)) & G_GUINT64_CONSTANT(0x00ff00ff00ff00ff);
        word = (word * 100 + (word >> 16)) & G_GUINT64_CONSTANT(0x0000ffff0000ffff);
        sum = sum * 100000000 + (guint32)(word * 10000 + (word >> 32));
    }
    for (; p < end && (guchar)(*p - '0') < 10; p++)
        sum = sum * 10 + (guchar)(*p - '0');
    if (p == start || p - start + digits > 19)
        return FALSE;
    if (p < end && *p == '.')
        for (p++; p < end && digits > 0 && (guchar)(*p - '0') < 10; p++, digits--)
            sum = sum * 10 + (guchar)(*p - '0');
    for (; digits > 0; digits--)
        sum *= 10;
    *value = sum;
    return p == end;
}

static gboolean read_any(const char *whole, const char *end, int digits, guint64 *value)
{
    const char *point = skip_digits(whole, end);
    const char *fraction = point + (point < end && *point == '.'), *last = skip_digits(fraction, end);
    int exponent = 0;
    if (point == whole || (last < end && !read_exponent(last, end, &exponent)))
        return FALSE;
    gssize wholes = point - whole, given = wholes + (last - fraction), kept = wholes + exponent + digits;
    *value = 0;
    for (gssize i = 0; i <= kept; i++) {
        guint digit = i >= given ? 0 : (i < wholes ? whole[i] : fraction[i - wholes]) - '0';
        if (i<kept && * value>(guint64) RLS_TIME_LIMIT / 10)
            return FALSE;
        *value = i < kept ? *value * 10 + digit : *value + (digit >= 5);
    }
    return TRUE;
}

gboolean rls_span_to_fixed(RlsSpan span, int digits, gint64 *value)
{
    if (span.size == 0)
        return FALSE;
    gboolean negative = *span.data == '-';
    const char *start = span.data + negative, *end = span.data + span.size;
    guint64 size = 0;
    if (!(read_plain(start, end, digits, &size) || read_any(start, end, digits, &size)) ||
        size > (guint64)RLS_TIME_LIMIT)
        return FALSE;
    *value = negative ? -(gint64)size : (gint64)size;
    return TRUE;
}
