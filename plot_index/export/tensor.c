#include "plot_index/export/tensor.h"

#include <csv.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "common/format.h"
#include "plot_index/query/reread.h"
#include "plot_index/readers/json-document.h"
#include "plot_index/source/walk.h"

#define COLLECTIONS_SUFFIX "_collections.json"

enum {
    TENSOR,
    STEP,
    MODE,
    MODE_STEP,
    WORKER,
    COLLECTION,
    BYTES,
    PATH,
    N_COLUMNS
};
static const char *const columns[N_COLUMNS + 1] = {"tensor", "step",       "mode",  "mode_step",
                                                   "worker", "collection", "bytes", "path"};

typedef struct {
    const char *cells[N_COLUMNS];
    gint64 start, length;
} Tensor;

typedef struct {
    char **where;
    RlsWindow window;
    GStringChunk *texts;
    GPtrArray *index_files, *collection_files;
    GHashTable *collections; /* a GPtrArray of their names, by job, worker and tensor */
    GArray *chosen;
    int status;
} Search;

static const char *keep(const Search *self, const char *text)
{
    return g_string_chunk_insert_const(self->texts, text ? text : "");
}

static const char *keep_number(const Search *self, gint64 number)
{
    g_autofree char *text = number == RLS_UNKNOWN ? NULL : g_strdup_printf("%" G_GINT64_FORMAT, number);
    return keep(self, text);
}

/* <job>, if path is <job>/<folder>/<number>/<name>.json; else NULL. */
static char *dup_job(const char *path, const char *folder)
{
    g_autofree char *numbered = g_path_get_dirname(path), *above = g_path_get_dirname(numbered);
    g_autofree char *name = g_path_get_basename(above);
    return g_str_equal(name, folder) && g_str_has_suffix(path, ".json") ? g_path_get_dirname(above) : NULL;
}

static void take_file(const char *path, G_GNUC_UNUSED const char *stamp, gpointer data)
{
    Search *self = data;
    g_autofree char *indexed = dup_job(path, "index"), *collected = dup_job(path, "collections");
    if (indexed && g_ascii_isdigit(strrchr(path, '/')[1]) && strchr(strrchr(path, '/'), '_'))
        g_ptr_array_add(self->index_files, (gpointer)keep(self, path));
    else if (collected && g_str_has_suffix(path, COLLECTIONS_SUFFIX))
        g_ptr_array_add(self->collection_files, (gpointer)keep(self, path));
}

static void take_fault(G_GNUC_UNUSED const char *path, const GError *error, gpointer data)
{
    ((Search *)data)->status = rls_complain(error);
}

static json_t *load(Search *self, const char *path)
{
    g_autoptr(GError) error = NULL;
    json_t *root = rls_json_load_object(path, &error);
    if (!root)
        self->status = rls_complain(error);
    return root;
}

static void read_collections(gpointer path, gpointer data)
{
    Search *self = data;
    g_autoptr(json_t) root = load(self, path);
    g_autofree char *job = dup_job(path, "collections"), *worker = g_path_get_basename(path);
    worker[strlen(worker) - strlen(COLLECTIONS_SUFFIX)] = '\0';
    json_t *all = json_object_get(root, "collections");
    for (void *entry = json_object_iter(all); entry; entry = json_object_iter_next(all, entry)) {
        const json_t *names = json_object_get(json_object_iter_value(entry), "tensor_names");
        for (gsize i = 0; i < json_array_size(names); i++) {
            g_autofree char *key =
                g_strjoin("\xff", job, worker, json_string_value(json_array_get(names, i)), NULL);
            if (!g_hash_table_contains(self->collections, key))
                g_hash_table_insert(self->collections, g_strdup(key), g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(self->collections, key),
                            (gpointer)keep(self, json_object_iter_key(entry)));
        }
    }
}

/* Whether any of the conditions on that column, if there are some, holds for any of the values. */
static gboolean allows(const Search *self, guint column, const char *const *values, guint count)
{
    gboolean restricted = FALSE;
    gsize size = strlen(columns[column]);
    for (char **condition = self->where; condition && *condition; condition++) {
        if (!g_str_has_prefix(*condition, columns[column]) || (*condition)[size] != '=')
            continue;
        restricted = TRUE;
        const char *pattern = *condition + size + 1;
        for (guint i = 0; i < count; i++)
            if (g_str_equal(pattern, values[i]) ||
                fnmatch(pattern, values[i], column == MODE ? FNM_CASEFOLD : 0) == 0)
                return TRUE;
    }
    return !restricted;
}

static void consider(Search *self, Tensor tensor, const char *job)
{
    g_autofree char *key = g_strjoin("\xff", job, tensor.cells[WORKER], tensor.cells[TENSOR], NULL);
    const GPtrArray *groups = g_hash_table_lookup(self->collections, key);
    g_autoptr(GString) joined = g_string_new(NULL);
    for (guint i = 0; groups && i < groups->len; i++)
        g_string_append_printf(joined, "%s%s", i ? " " : "", (char *)groups->pdata[i]);
    tensor.cells[COLLECTION] = keep(self, joined->str);
    for (guint i = 0; i < N_COLUMNS; i++)
        if (i == COLLECTION && groups ? !allows(self, i, (const char *const *)groups->pdata, groups->len)
                                      : !allows(self, i, &tensor.cells[i], 1))
            return;
    g_array_append_val(self->chosen, tensor);
}

static void read_index(gpointer data, gpointer search)
{
    Search *self = search;
    const char *path = data, *name = strrchr(path, '/') + 1, *worker = strchr(name, '_') + 1;
    gint64 step = g_ascii_strtoll(name, NULL, 10);
    g_autofree char *job = dup_job(path, "index"),
                    *bare = g_strndup(worker, strlen(worker) - strlen(".json"));
    Tensor tensor = {{[STEP] = keep_number(self, step), [WORKER] = keep(self, bare)}};
    /* The name alone rules most files out. */
    if (step < self->window.first_step || step > self->window.last_step ||
        !allows(self, STEP, &tensor.cells[STEP], 1) || !allows(self, WORKER, &tensor.cells[WORKER], 1))
        return;
    g_autoptr(json_t) root = load(self, path);
    const json_t *meta = json_object_get(root, "meta"), *payload = json_object_get(root, "tensor_payload");
    const char *events = rls_json_get_text(meta, "event_file_name");
    if (json_array_size(payload) > 0 && (!events || *events == '/' || strstr(events, "../"))) {
        g_autoptr(GError) error = NULL;
        rls_fail(&error, "%s: \"event_file_name\" is missing, or lies outside the job's folder", path);
        self->status = rls_complain(error);
        return;
    }
    g_autofree char *events_path = g_build_filename(job, events, NULL);
    tensor.cells[PATH] = keep(self, events_path);
    tensor.cells[MODE] = keep(self, rls_json_get_text(meta, "mode"));
    tensor.cells[MODE_STEP] = keep_number(self, rls_json_scale(json_object_get(meta, "mode_step"), 1));
    for (gsize i = 0; i < json_array_size(payload); i++) {
        const json_t *entry = json_array_get(payload, i);
        tensor.start = rls_json_scale(json_object_get(entry, "start_idx"), 1);
        tensor.length = rls_json_scale(json_object_get(entry, "length"), 1);
        tensor.cells[TENSOR] = keep(self, rls_json_get_text(entry, "tensorname"));
        tensor.cells[BYTES] = keep_number(self, tensor.length);
        consider(self, tensor, job);
    }
}

static void print_row(const char *const *cells)
{
    for (guint i = 0; i < N_COLUMNS; i++) {
        g_autofree char *line = rls_format_line(i == PATH ? rls_shorten_path(cells[i]) : cells[i]);
        /* A spreadsheet would take such a name for a formula. */
        g_autofree char *cell = g_strconcat(*line && strchr("=+-@", *line) ? "'" : "", line, NULL);
        if (strpbrk(cell, ",\""))
            csv_fwrite(stdout, cell, strlen(cell));
        else
            fputs(cell, stdout);
        putchar(i + 1 < N_COLUMNS ? ',' : '\n');
    }
}

static gboolean check_conditions(char **where, GError **error)
{
    for (; where && *where; where++) {
        g_autofree char *column = g_strndup(*where, strcspn(*where, "="));
        if (strchr(*where, '=') && g_strv_contains(columns, column))
            continue;
        g_autofree char *known = g_strjoinv(", ", (char **)columns);
        g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE, "--where needs COLUMN=GLOB, not '%s'; tensors have %s",
                    *where, known);
        return FALSE;
    }
    return TRUE;
}

static gboolean search(Search *self, char **paths, GError **error)
{
    for (char **path = paths; *path; path++) {
        gboolean is_folder = FALSE;
        g_autofree char *root = rls_walk_resolve(*path, &is_folder, error);
        if (!root)
            return FALSE;
        rls_walk(root, &(RlsWalkHandler){take_file, take_fault, self});
    }
    if (self->index_files->len == 0)
        return rls_fail(error, "%s: holds no index/ folder of SageMaker Debugger, so no tensors", *paths);
    g_ptr_array_sort(self->index_files, rls_compare_natural_items);
    g_ptr_array_foreach(self->collection_files, read_collections, self);
    g_ptr_array_foreach(self->index_files, read_index, self);
    if (self->chosen->len == 0)
        return rls_fail(error, "no tensor matches; 'rls-export tensor %s' lists them", *paths);
    return TRUE;
}

int rls_export_tensor(const RlsSelection *selection, char **paths, const char *out, GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GPtrArray) index_files = g_ptr_array_new();
    g_autoptr(GPtrArray) collection_files = g_ptr_array_new();
    g_autoptr(GHashTable) collections =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(Tensor));
    Search self = {selection->where, .texts = texts, index_files, collection_files, collections, chosen};
    if (!*paths || selection->from || selection->to) {
        g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                    "name the job's output folder, and choose tensors with --where and --steps");
        return RLS_EXIT_USAGE;
    }
    if (!check_conditions(self.where, error) ||
        !rls_window_parse(&self.window, NULL, NULL, selection->steps, error) || !search(&self, paths, error))
        return RLS_EXIT_FAILED;

    const Tensor *tensors = (Tensor *)chosen->data;
    if (!out) {
        print_row(columns);
        for (guint i = 0; i < chosen->len; i++)
            print_row(tensors[i].cells);
    } else if (chosen->len > 1) {
        g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                    "%u tensors match, and a .npy file holds one; add --where tensor=NAME, --steps N or "
                    "--where worker=NAME",
                    chosen->len);
    } else {
        rls_tensor_save(tensors->cells[PATH], tensors->start, tensors->length, tensors->cells[TENSOR], out,
                        error);
    }
    return self.status;
}
