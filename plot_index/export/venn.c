#include "plot_index/export/venn.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <string.h>

#include "common/format.h"
#include "common/output.h"
#include "plot_index/export/parts.sql.h"
#include "plot_index/export/settings.sql.h"
#include "plot_index/readers/rlscope/venn.h"

enum {
    NAME_PIECE = 40
};

typedef struct {
    const char *folder;
    json_t *metadata;  /* of the part */
    GHashTable *names; /* of the files written to the folder */
    GError **error;
} Writer;

/* Regions are held as a JSON object from their sorted labels, as JSON text, to nanoseconds. */
static void add_region(json_t *regions, const char *first, const char *second, gint64 ns)
{
    gboolean swap = second && strcmp(first, second) > 0;
    g_autoptr(json_t) labels = json_pack("[s, s*]", swap ? second : first, swap ? first : second);
    g_autofree char *key = json_dumps(labels, 0);
    json_object_set_new(regions, key, json_integer(json_integer_value(json_object_get(regions, key)) + ns));
}

static json_t *microseconds(gint64 ns)
{
    return ns % 1000 ? json_real((double)ns / 1000) : json_integer(ns / 1000);
}

static json_t *list_overlaps(json_t *regions)
{
    json_t *entries = json_array();
    for (void *at = json_object_iter(regions); at; at = json_object_iter_next(regions, at))
        json_array_append_new(entries,
                              json_pack("[o, o]", json_loads(json_object_iter_key(at), 0, NULL),
                                        microseconds(json_integer_value(json_object_iter_value(at)))));
    return entries;
}

static int compare_labels(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    return strcmp(a, b);
}

typedef struct {
    gint64 ns;
    int id;
} Circle;

/* Under version 1 every size includes its overlaps. Ours have at most two labels, so pairs stay as they are.
 */
static json_t *list_venn(json_t *regions)
{
    g_autoptr(GTree) circles = g_tree_new_full(compare_labels, NULL, g_free, g_free);
    g_autoptr(json_t) pairs = json_array();
    for (void *at = json_object_iter(regions); at; at = json_object_iter_next(regions, at)) {
        g_autoptr(json_t) labels = json_loads(json_object_iter_key(at), 0, NULL);
        for (gsize i = 0; i < json_array_size(labels); i++) {
            const char *label = json_string_value(json_array_get(labels, i));
            Circle *circle = g_tree_lookup(circles, label);
            if (!circle)
                g_tree_insert(circles, g_strdup(label), circle = g_new0(Circle, 1));
            circle->ns += json_integer_value(json_object_iter_value(at));
        }
        if (json_array_size(labels) == 2)
            json_array_append_new(pairs, json_pack("[O, O]", labels, json_object_iter_value(at)));
    }
    json_t *entries = json_array();
    for (GTreeNode *node = g_tree_node_first(circles); node; node = g_tree_node_next(node)) {
        Circle *circle = g_tree_node_value(node);
        circle->id = (int)json_array_size(entries);
        json_array_append_new(entries, json_pack("{s: s, s: [i], s: o}", "label", g_tree_node_key(node),
                                                 "sets", circle->id, "size", microseconds(circle->ns)));
    }
    for (gsize i = 0; i < json_array_size(pairs); i++) {
        const char *first = "", *second = "";
        json_int_t ns = 0;
        json_unpack(json_array_get(pairs, i), "[[s, s], I]", &first, &second, &ns);
        const Circle *a = g_tree_lookup(circles, first), *b = g_tree_lookup(circles, second);
        json_array_append_new(entries,
                              json_pack("{s: [i, i], s: o}", "sets", a->id, b->id, "size", microseconds(ns)));
    }
    return entries;
}

static gboolean save_json(const char *path, const json_t *root, GError **error)
{
    /* Fifteen digits hold nanoseconds up to eleven days. */
    g_autofree char *text = json_dumps(root, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return rls_output_save(path, line, strlen(line), error);
}

/* Names in paths are only a hint: readers take them from the metadata. */
static void append_piece(GString *name, const char *field, const char *value)
{
    if (!value)
        return;
    g_autofree char *piece = g_strndup(value, NAME_PIECE);
    g_string_append_printf(name, ".%s_%s", field,
                           g_strcanon(piece, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_", '_'));
}

static json_t *list_resources(const char *resource)
{
    return g_str_equal(resource, RLS_CPU_GPU) ? json_pack("[s, s]", RLS_CPU, RLS_GPU)
                                              : json_pack("[s]", resource);
}

static gboolean write_projection(Writer *self, RlsOverlap type, const char *resource, const char *operation,
                                 json_t *regions)
{
    g_autoptr(json_t) metadata = json_copy(self->metadata);
    json_object_set_new(metadata, "overlap_type", json_string(rls_overlap_names[type]));
    if (resource)
        json_object_set_new(metadata, "resource_overlap", list_resources(resource));
    if (operation)
        json_object_set_new(metadata, "operation", json_pack("[s]", operation));

    g_autoptr(GString) name = g_string_new(rls_overlap_names[type]);
    append_piece(name, "machine", rls_json_get_text(metadata, "machine"));
    append_piece(name, "process", rls_json_get_text(metadata, "process"));
    append_piece(name, "phase", rls_json_get_text(metadata, "phase"));
    append_piece(name, "ops", operation);
    append_piece(name, "resources", g_strcmp0(resource, RLS_CPU_GPU) == 0 ? "CPU_GPU" : resource);
    if (!g_hash_table_add(self->names, g_ascii_strdown(name->str, -1))) {
        g_string_append_printf(name, ".%u", g_hash_table_size(self->names));
        g_hash_table_add(self->names, g_ascii_strdown(name->str, -1));
    }

    g_autofree char *venn_path = g_strdup_printf("%s/%s.venn_js.json", self->folder, name->str);
    g_autofree char *overlap_path = g_strdup_printf("%s/%s.overlap_js.json", self->folder, name->str);
    g_autoptr(json_t) venn = json_pack("{s: O, s: o}", "metadata", metadata, "venn", list_venn(regions));
    g_autoptr(json_t) overlap =
        json_pack("{s: O, s: o}", "metadata", metadata, "overlap", list_overlaps(regions));
    return save_json(venn_path, venn, self->error) &&
           (type == RLS_OVERLAP_SUBPLOT || save_json(overlap_path, overlap, self->error));
}

static json_t *get_child(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static gboolean write_part(Writer *self, const RlsSelection *selection, const GArray *cells,
                           gboolean corrected)
{
    g_autoptr(json_t) categories = json_object(), operations = json_object();
    g_autoptr(json_t) resources = json_object(), subplot = json_object();
    add_region(subplot, "Total", NULL, 0);
    for (guint i = 0; i < cells->len; i++) {
        const RlsCell *cell = &g_array_index(cells, RlsCell, i);
        gint64 ns = corrected ? cell->corrected_ns : cell->ns;
        if (ns <= 0 || !rls_where_admits(selection->where, "operation", cell->operation, FALSE) ||
            !rls_where_admits(selection->where, "category", cell->category, FALSE) ||
            !rls_where_admits(selection->where, "resource", cell->resource, FALSE))
            continue;
        gboolean cpu = g_str_has_prefix(cell->resource, RLS_CPU),
                 gpu = g_str_has_suffix(cell->resource, RLS_GPU);
        add_region(get_child(get_child(categories, cell->resource), cell->operation),
                   rls_category_to_stored(cell->category), gpu ? RLS_GPU : NULL, ns);
        add_region(get_child(operations, cell->resource), cell->operation, NULL, ns);
        add_region(resources, cpu ? RLS_CPU : cell->resource, cpu && gpu ? RLS_GPU : NULL, ns);
        add_region(subplot, RLS_CPU, NULL, cpu ? ns : 0);
        add_region(subplot, RLS_GPU, NULL, gpu ? ns : 0);
        add_region(subplot, "Total", NULL, cpu || gpu ? ns : 0);
    }

    gboolean done = write_projection(self, RLS_OVERLAP_RESOURCE, NULL, NULL, resources) &&
                    write_projection(self, RLS_OVERLAP_SUBPLOT, NULL, NULL, subplot);
    for (void *at = json_object_iter(operations); done && at; at = json_object_iter_next(operations, at)) {
        const char *resource = json_object_iter_key(at);
        json_t *split = json_object_get(categories, resource);
        done = write_projection(self, RLS_OVERLAP_OPERATION, resource, NULL, json_object_iter_value(at));
        for (void *in = json_object_iter(split); done && in; in = json_object_iter_next(split, in))
            done = write_projection(self, RLS_OVERLAP_CATEGORY, resource, json_object_iter_key(in),
                                    json_object_iter_value(in));
    }
    return done;
}

static json_t *describe(const RlsPart *part, RlsSummary *summary, sqlite3_stmt *row)
{
    json_t *metadata =
        json_pack("{s: i, s: s, s: s, s: s}", "version", 1, "machine", part->machine ? part->machine : "",
                  "process", rls_summary_text(summary, rls_db_text(row, "process")), "phase",
                  rls_summary_text(summary, rls_db_text(row, "phase")));
    if (part->start_ns != RLS_UNKNOWN)
        json_object_update_new(metadata, json_pack("{s: I, s: I, s: I, s: I}", "start_time_usec",
                                                   (json_int_t)part->start_ns / 1000, "end_time_usec",
                                                   (json_int_t)(part->end_ns + 999) / 1000, "start_time_nsec",
                                                   (json_int_t)part->start_ns, "end_time_nsec",
                                                   (json_int_t)part->end_ns));
    return metadata;
}

static gboolean has_corrections(const GArray *cells)
{
    return cells->len > 0 && g_array_index(cells, RlsCell, 0).corrected_ns != RLS_UNKNOWN;
}

static gboolean write_settings(RlsDb *db, gint64 run, const char *folder, GError **error)
{
    g_autoptr(json_t) settings = json_object();
    sqlite3_stmt *row = rls_db_query(db, settings_sql, "i", run);
    while (rls_db_next(db, row))
        json_object_set_new(settings, rls_db_text(row, "key"), json_string(rls_db_text(row, "value")));
    g_autofree char *path = g_build_filename(folder, "experiment_config.json", NULL);
    return save_json(path, settings, error);
}

/* As in RL-Scope's output, a corrected run keeps its raw times in <run>.corrected_no. */
static gboolean write_run(RlsDb *db, const RlsSelection *selection, gint64 run, char *const folders[2],
                          GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) raw_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    sqlite3_stmt *row = rls_db_query(db, parts_sql, "i", run);
    while (rls_db_next(db, row)) {
        g_autoptr(RlsSummary) summary = rls_summary_new();
        const RlsPart *part = rls_store_load_part(db, rls_db_integer(row, "part"), summary);
        const GArray *cells = part->rows[RLS_ROWS_CELLS];
        g_autoptr(json_t) metadata = describe(part, summary, row);
        gboolean corrected = has_corrections(cells);
        if (!write_part(&(Writer){folders[0], metadata, names, error}, selection, cells, corrected) ||
            (corrected &&
             !write_part(&(Writer){folders[1], metadata, raw_names, error}, selection, cells, FALSE)))
            return FALSE;
    }
    return write_settings(db, run, folders[0], error) && rls_db_check(db, error);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *info, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *place)
{
    return g_remove(path);
}

static gboolean export_run(RlsDb *db, const RlsSelection *selection, gint64 run, const char *target,
                           GError **error)
{
    g_autofree char *parent = g_path_get_dirname(target);
    g_autofree char *draft = g_build_filename(parent, ".rls-draft-XXXXXX", NULL);
    if (!rls_make_folders(parent) || !g_mkdtemp(draft))
        return rls_fail_errno(error, target, "write");
    g_autofree char *raw_target = g_strconcat(target, ".corrected_no", NULL);
    g_autofree char *own = g_build_filename(draft, "run", NULL), *raw = g_build_filename(draft, "raw", NULL);
    gboolean done = write_run(db, selection, run, (char *[]){own, raw}, error);
    if (done && ((g_file_test(raw, G_FILE_TEST_EXISTS) && g_rename(raw, raw_target) != 0) ||
                 g_rename(own, target) != 0))
        done = rls_fail_errno(error, target, "write");
    nftw(draft, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return done;
}

gboolean rls_export_venn(RlsDb *db, const RlsSelection *selection, const char *folder, GError **error)
{
    /* By name, since one run's folder can lie inside another's. */
    static const char runs[] =
        "SELECT DISTINCT run_id, run FROM chosen WHERE shown AND wall_ns NOT NULL ORDER BY run";
    for (sqlite3_stmt *row = rls_db_query(db, runs, ""); rls_db_next(db, row);) {
        g_autofree char *target = g_build_filename(folder, rls_db_text(row, "run"), NULL);
        if (g_file_test(target, G_FILE_TEST_EXISTS))
            return rls_fail(error, "%s: is there already; remove it, or name another folder with --out",
                            target);
    }
    guint count = 0;
    for (sqlite3_stmt *row = rls_db_query(db, runs, ""); rls_db_next(db, row); count++) {
        g_autofree char *target = g_build_filename(folder, rls_db_text(row, "run"), NULL);
        if (!export_run(db, selection, rls_db_integer(row, "run_id"), target, error))
            return FALSE;
    }
    if (!rls_db_check(db, error))
        return FALSE;
    g_autofree char *counted = rls_format_count(count, "run");
    rls_note("wrote %s to %s", counted, folder);
    return TRUE;
}
