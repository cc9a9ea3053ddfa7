#include "plot_index/readers/json-document.h"

#include <math.h>
#include <string.h>

#include "plot_index/model/times.h"

enum {
    SIZE_LIMIT = 64 << 20,
    MAX_VALUES = 4000000 /* each takes up to 200 bytes in memory */
};

/* Every value but the first follows a comma or opens a container, outside strings. */
static gsize count_values(const char *text, const char *end)
{
    gsize count = 0;
    gboolean quoted = FALSE;
    for (const char *p = text; p < end; p += 1 + (*p == '\\')) {
        quoted ^= *p == '"';
        count += !quoted && (*p == ',' || *p == '[' || *p == '{');
    }
    return count;
}

/* Whether p is at an escape from \uD800 to \uDFFF whose second digit is one of these. */
static gboolean is_surrogate(const char *p, const char *end, const char *digits)
{
    return end - p >= 6 && p[0] == '\\' && p[1] == 'u' && g_ascii_tolower(p[2]) == 'd' &&
           g_ascii_isxdigit(p[3]) && strchr(digits, p[3]) && g_ascii_isxdigit(p[4]) && g_ascii_isxdigit(p[5]);
}

/* Copies the string that starts at p, and returns its end. Half of a surrogate pair becomes U+FFFD. */
static const char *copy_string(GString *out, const char *p, const char *end)
{
    const char *copied = p;
    for (p++; p < end && *p != '"'; p += *p == '\\' ? 2 : 1) {
        if (!is_surrogate(p, end, "89abABcdefCDEF"))
            continue;
        if (is_surrogate(p, end, "89abAB") && is_surrogate(p + 6, end, "cdefCDEF")) {
            p += 6;
            continue;
        }
        g_string_append(g_string_append_len(out, copied, p - copied), "\\ufffd");
        copied = p + 6;
    }
    p = p < end ? p + 1 : end;
    g_string_append_len(out, copied, p - copied);
    return p;
}

/* Whether a word outside strings is a number that Python writes and jansson refuses. */
static gboolean is_unheld_number(const char *word)
{
    const char *digits = word + (*word == '-');
    if (g_str_equal(digits, "Infinity") || g_str_equal(digits, "NaN"))
        return TRUE;
    json_error_t fault;
    g_autoptr(json_t) number = g_ascii_isdigit(*digits) && (strlen(digits) > 18 || strpbrk(digits, "eE"))
                                   ? json_loads(word, JSON_DECODE_ANY, &fault)
                                   : json_null();
    return !number && json_error_code(&fault) == json_error_numeric_overflow;
}

static GString *make_strict(const char *p, const char *end)
{
    GString *out = g_string_sized_new(end - p);
    while (p < end) {
        if (*p == '"') {
            p = copy_string(out, p, end);
            continue;
        }
        gsize start = out->len;
        while (p < end && (g_ascii_isalnum(*p) || *p == '-' || *p == '+' || *p == '.'))
            g_string_append_c(out, *p++);
        if (out->len == start)
            g_string_append_c(out, *p++);
        else if (is_unheld_number(out->str + start))
            g_string_append_c(g_string_insert_c(out, (gssize)start, '"'), '"');
    }
    return out;
}

json_t *rls_json_parse(const char *text, gsize size, json_error_t *fault)
{
    const gsize flags = JSON_ALLOW_NUL | JSON_DECODE_ANY;
    json_t *value = json_loadb(text, size, flags, fault);
    if (value)
        return value;
    g_autoptr(GString) strict = make_strict(text, text + size);
    return json_loadb(strict->str, strict->len, flags, fault);
}

json_t *rls_json_load_object(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = rls_source_load(path, SIZE_LIMIT, error);
    if (!bytes)
        return NULL;
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    gsize mark = size > 0 && g_str_has_prefix(text, RLS_BYTE_ORDER_MARK) ? strlen(RLS_BYTE_ORDER_MARK) : 0;
    if (size == mark) {
        rls_fail(error, "%s: the file is empty", path);
        return NULL;
    }
    if (size > MAX_VALUES && count_values(text, text + size) > MAX_VALUES) {
        rls_fail(error, "%s: more than %d JSON values, the limit for this kind of file", path, MAX_VALUES);
        return NULL;
    }
    json_error_t fault;
    g_autoptr(json_t) root = rls_json_parse(text + mark, size - mark, &fault);
    if (!root && json_error_code(&fault) == json_error_stack_overflow)
        rls_fail(error, "%s: nested more than %d deep, at line %d", path, JSON_PARSER_MAX_DEPTH, fault.line);
    else if (!root)
        rls_fail(error, "%s: not valid JSON at line %d, column %d: %s", path, fault.line, fault.column,
                 fault.text);
    else if (!json_is_object(root))
        rls_fail(error, "%s: holds a JSON %s where an object is expected", path,
                 json_is_array(root) ? "list" : "value");
    else
        return g_steal_pointer(&root);
    return NULL;
}

const char *rls_json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

gint64 rls_json_scale(const json_t *number, gint64 scale)
{
    double value = json_number_value(number);
    if (!json_is_number(number) || fabs(value) * (double)scale > (double)RLS_TIME_LIMIT)
        return RLS_UNKNOWN;
    if (json_is_integer(number))
        return json_integer_value(number) * scale;
    double whole = trunc(value);
    return (gint64)whole * scale + llround((value - whole) * (double)scale);
}

void rls_json_copy_metadata(json_t *object, RlsSummary *summary)
{
    for (void *entry = json_object_iter(object); entry; entry = json_object_iter_next(object, entry)) {
        const json_t *value = json_object_iter_value(entry);
        if (json_is_null(value))
            continue;
        g_autofree char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15));
        rls_summary_set_metadata(summary, json_object_iter_key(entry),
                                 json_is_string(value) ? json_string_value(value) : dumped);
    }
}
