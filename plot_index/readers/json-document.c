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
    g_autoptr(json_t) root = json_loadb(text + mark, size - mark, JSON_ALLOW_NUL, &fault);
    if (!root && json_error_code(&fault) == json_error_stack_overflow)
        rls_fail(error, "%s: nested more than %d deep, at line %d", path, JSON_PARSER_MAX_DEPTH, fault.line);
    else if (!root)
        rls_fail(error, "%s: not valid JSON at line %d, column %d: %s", path, fault.line, fault.column,
                 fault.text);
    else if (!json_is_object(root))
        rls_fail(error, "%s: holds a JSON list where an object is expected", path);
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
