/* Small JSON files, read whole. */
#pragma once

#include <jansson.h>

#include "plot_index/readers/reader.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Parses any JSON value, also as Python's json module writes it. NaN, Infinity, -Infinity and numbers too
 * large for 64 bits become strings of that spelling. fault may be NULL. */
json_t *rls_json_parse(const char *text, gsize size, json_error_t *fault);
/* The object that the file holds. An error names the line and column. */
json_t *rls_json_load_object(const char *path, GError **error);
/* NULL unless the key holds a string. object may be NULL or of another type. */
const char *rls_json_get_text(const json_t *object, const char *key);
/* The number times scale, rounded. RLS_UNKNOWN for anything else, and for what is too large to be a time. */
gint64 rls_json_scale(const json_t *number, gint64 scale);
/* Makes each entry of object a metadata column; lists and objects are kept as JSON. object may be NULL. */
void rls_json_copy_metadata(json_t *object, RlsSummary *summary);
