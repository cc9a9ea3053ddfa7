/* Steps over JSON text in a buffer that is followed by RLS_PADDING zero bytes. Each step returns where it
 * stopped, which is at or past the end when the text ran out. */
#pragma once

#include "plot_index/scan/skip.h"
#include "plot_index/scan/span.h"

static inline const char *rls_pass_space(const char *p)
{
    while ((guchar)(*p - 1) < ' ')
        p++;
    return p;
}

/* Steps from inside a string to its closing quote, eight bytes at a time. */
static inline const char *rls_pass_string(const char *p, const char *end)
{
    while (p < end) {
        guint64 quotes = rls_load_word(p) ^ RLS_EACH_BYTE('"'),
                slashes = rls_load_word(p) ^ RLS_EACH_BYTE('\\');
        guint64 found =
            (((quotes - RLS_EACH_BYTE(1)) & ~quotes) | ((slashes - RLS_EACH_BYTE(1)) & ~slashes)) &
            RLS_EACH_BYTE(0x80);
        if (!found) {
            p += sizeof found;
            continue;
        }
        p += __builtin_ctzll(found) / 8;
        if (*p == '"')
            return p;
        p += 2;
    }
    return end;
}

/* Steps over a number or any other bare word, such as N/A. */
static inline const char *rls_pass_word(const char *p)
{
    static const guint8 stops[256] = {[0] = 1,   ['\t'] = 1, ['\n'] = 1, ['\r'] = 1, [' '] = 1, ['"'] = 1,
                                      [','] = 1, ['['] = 1,  [']'] = 1,  ['{'] = 1,  ['}'] = 1};
    guint64 other = 0;
    while (!(other = rls_word_find_outside(rls_load_word(p), '-', '9')))
        p += sizeof other;
    p += __builtin_ctzll(other) / 8;
    while (!stops[(guchar)*p])
        p++;
    return p;
}

/* Steps over "key": to the value. key->data is NULL if the text is anything else. */
static inline const char *rls_pass_key(const char *p, const char *end, RlsSpan *key)
{
    key->data = NULL;
    if (*p != '"')
        return p;
    const char *quote = rls_pass_string(p + 1, end), *colon = rls_pass_space(quote + 1);
    if (*colon != ':')
        return colon;
    *key = (RlsSpan){p + 1, quote - p - 1};
    return rls_pass_space(colon + 1);
}

/* Steps over any value. value->data is NULL if there is none, or it does not end. */
__attribute__((always_inline)) static inline const char *rls_pass_value(const char *p, const char *end,
                                                                        RlsSkipFunc skip, RlsSpan *value)
{
    const char *stop = NULL;
    if (*p == '"') {
        stop = rls_pass_string(p + 1, end);
        *value = (RlsSpan){stop < end ? p + 1 : NULL, stop - p - 1};
        return stop + 1;
    }
    if (*p == '{' || *p == '[') {
        RlsSkip state = {0};
        stop = skip(&state, p, end);
        *value = stop && !state.torn ? (RlsSpan){p, stop - p} : (RlsSpan){0};
        return stop ? stop : end;
    }
    stop = rls_pass_word(p);
    *value = (RlsSpan){stop > p ? p : NULL, stop - p};
    return stop;
}
