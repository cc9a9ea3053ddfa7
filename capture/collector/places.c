#include "capture/collector/places.h"

#include "common/source-files.h"

#define MAX_SOURCE_FILES 1024

static GHashTable *sources; /* path to a GArray with the hash of each line */
static RlsSampledPlace *remarks[RLS_REMARKS];

static GArray *hash_lines(const char *path)
{
    g_autoptr(GPtrArray) lines = rls_source_read_lines(path);
    GArray *hashes = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; lines && i < lines->len; i++)
        g_array_append_vals(hashes, &(guint32){rls_source_hash_line(lines->pdata[i])}, 1);
    return hashes;
}

/* A file is read once, and early, as people edit their scripts while those run. */
static guint32 hash_line(const char *path, guint32 line)
{
    if (!line || !g_path_is_absolute(path) || rls_source_is_library(path))
        return 0;
    if (!sources)
        sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    GArray *hashes = g_hash_table_lookup(sources, path);
    if (!hashes && g_hash_table_size(sources) < MAX_SOURCE_FILES)
        g_hash_table_insert(sources, g_strdup(path), hashes = hash_lines(path));
    return hashes && line <= hashes->len ? g_array_index(hashes, guint32, line - 1) : 0;
}

RlsSampledPlace *rls_place_new(Rls__Trace__Place__Kind kind, const char *function, const char *file,
                               guint32 line, guint32 first_line)
{
    RlsSampledPlace *self = g_rc_box_new(RlsSampledPlace);
    *self =
        (RlsSampledPlace){kind, g_strdup(function), g_strdup(file), line, first_line, hash_line(file, line)};
    return self;
}

RlsSampledPlace *rls_place_new_python(const RlsPythonPlace *python)
{
    if (!python->line)
        return NULL;
    g_autofree char *function = g_strndup(python->texts, RLS_FUNCTION_BYTES - 1);
    g_autofree char *file = g_strndup(python->texts + strlen(function) + 1, RLS_FILE_BYTES - 1);
    return rls_place_new(RLS__TRACE__PLACE__KIND__PYTHON, function, file, python->line, python->first_line);
}

RlsSampledPlace *rls_place_get_remark(RlsRemark remark)
{
    static const char *const texts[RLS_REMARKS] = {"(garbage collection)", "(kernel)", "(unread)",
                                                   "(frames left out)", "(interpreter)"};
    if (!remarks[remark])
        remarks[remark] = rls_place_new(RLS__TRACE__PLACE__KIND__REMARK, texts[remark], NULL, 0, 0);
    return remarks[remark];
}

static void place_clear(gpointer data)
{
    RlsSampledPlace *place = data;
    g_free(place->function);
    g_free(place->file);
}

void rls_place_unref(gpointer place)
{
    if (place)
        g_rc_box_release_full(place, place_clear);
}

void rls_places_forget(void)
{
    g_clear_pointer(&sources, g_hash_table_unref);
    for (RlsRemark remark = 0; remark < RLS_REMARKS; remark++)
        g_clear_pointer(&remarks[remark], rls_place_unref);
}

GPtrArray *rls_call_stack_new(void)
{
    return g_ptr_array_new_with_free_func(rls_place_unref);
}

void rls_call_stack_push(GPtrArray *stack, RlsSampledPlace *place)
{
    if (place)
        g_ptr_array_add(stack, g_rc_box_acquire(place));
}

void rls_call_stack_push_python(GPtrArray *stack, RlsSampledPlace *const *places, guint count,
                                gboolean has_gap)
{
    for (guint i = count; i-- > 0;) {
        /* What rls imports as it starts is part of Python's start, and none of the job's. */
        if (places[i] && g_str_equal(places[i]->function, "_boot") && rls_source_is_rls(places[i]->file)) {
            g_ptr_array_set_size(stack, 0);
            rls_call_stack_push(stack, rls_place_get_remark(RLS_REMARK_INTERPRETER));
            return;
        }
        if (has_gap && i + 1 == RLS_INNER_FRAMES)
            rls_call_stack_push(stack, rls_place_get_remark(RLS_REMARK_LEFT_OUT));
        rls_call_stack_push(stack, places[i]);
    }
}
