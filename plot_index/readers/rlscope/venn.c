/* Makes parts of a run folder's venn and overlap files, and of those in <run>.corrected_no beside it. */
#include "plot_index/readers/rlscope/venn.h"
#include "common/format.h"
#include "plot_index/model/times.h"
#include "plot_index/runs/layout.h"

typedef struct {
    RlsPart *part;
    GPtrArray *files[2]; /* those of <run>/, and of <run>.corrected_no/ */
} Group;

typedef struct {
    GPtrArray *files, *groups;
    GHashTable *group_keys, *file_keys;
} Reading;

static gboolean recognise(const RlsHead *head)
{
    return g_str_has_suffix(head->name, ".venn_js.json") ||
           g_str_has_suffix(head->name, ".overlap_js.json") ||
           (rls_head_has_key(head, "venn") && rls_head_has_key(head, "sets")) ||
           (rls_head_has_key(head, "overlap") && rls_head_has_key(head, "overlap_type"));
}

static char *dup_folder(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return rls_layout_dup_corrected(folder);
}

static void group_free(gpointer data)
{
    Group *group = data;
    g_ptr_array_unref(group->files[0]);
    g_ptr_array_unref(group->files[1]);
    g_free(group);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static Group *group_of(Reading *self, const RlsVennFile *file, RlsSummary *summary)
{
    const char *machine = rls_json_get_text(file->metadata, "machine");
    const char *process = rls_json_get_text(file->metadata, "process");
    const char *phase = rls_json_get_text(file->metadata, "phase");
    g_autofree char *key =
        file->metadata ? g_strjoin("\xff", or_empty(machine), or_empty(process), or_empty(phase), NULL)
                       : g_strdup(file->path);
    Group *group = g_hash_table_lookup(self->group_keys, key);
    if (group)
        return group;
    group = g_new(Group, 1);
    *group =
        (Group){rls_summary_add_part(summary, file->path, file->exclusive ? "overlap_js" : "venn_js",
                                     RLS_GRADE_DIGEST, file->metadata ? RLS_GROUP_FOLDER : RLS_GROUP_ALONE),
                {g_ptr_array_new(), g_ptr_array_new()}};
    group->part->machine = rls_summary_text(summary, machine);
    group->part->process = rls_summary_text(summary, process ? process : RLS_MAIN_PROCESS);
    group->part->phase = rls_summary_text(summary, phase ? phase : RLS_TRAINING);
    g_ptr_array_add(self->groups, group);
    g_hash_table_insert(self->group_keys, g_steal_pointer(&key), group);
    return group;
}

static gboolean read_file(const char *path, RlsSummary *summary, gpointer data, GError **error)
{
    Reading *self = data;
    RlsVennFile *file = rls_venn_file_load(path, summary, error);
    if (!file)
        return FALSE;
    g_ptr_array_add(self->files, file);
    Group *group = group_of(self, file, summary);
    RLS_PART_ADD(group->part, RLS_ROWS_ARTIFACTS, RlsArtifact, rls_overlap_names[file->type], file->resource,
                 file->operation, NULL, file->path);

    g_autofree char *corrected = rls_layout_dup_corrected(path);
    GPtrArray *files = group->files[!g_str_equal(corrected, path)];
    g_autofree char *key = g_strdup_printf("%p %d %s\xff%s", (void *)files, file->type,
                                           or_empty(file->resource), or_empty(file->operation));
    g_autofree char *key_of_form = g_strconcat(file->exclusive ? "overlap " : "venn ", key, NULL);
    const RlsVennFile *earlier = g_hash_table_lookup(self->file_keys, key_of_form);
    if (earlier) {
        rls_summary_add_problem(summary, path, NULL, "duplicate-artifact", 1,
                                "holds the same %s as %s, which is used; give each run its own folder",
                                rls_overlap_names[file->type], earlier->path);
        return TRUE;
    }
    /* A venn file and the overlap file of the same projection say the same, so only one is used. */
    if (g_hash_table_insert(self->file_keys, g_steal_pointer(&key), file))
        g_ptr_array_add(files, file);
    g_hash_table_insert(self->file_keys, g_steal_pointer(&key_of_form), file);
    return TRUE;
}

static gint64 get_number(const json_t *object, const char *key, gint64 scale)
{
    return rls_json_scale(json_object_get(object, key), scale);
}

static gint64 get_difference(const json_t *object, const char *from, const char *to, gint64 scale)
{
    gint64 start = get_number(object, from, scale), end = get_number(object, to, scale);
    return start == RLS_UNKNOWN || end < start ? RLS_UNKNOWN : end - start;
}

static void take_metadata(RlsPart *part, const json_t *metadata)
{
    /* rls-export adds the _nsec keys, since a JSON number cannot hold fractional epoch microseconds. */
    gboolean exact = get_difference(metadata, "start_time_nsec", "end_time_nsec", 1) != RLS_UNKNOWN;
    gint64 start =
        exact ? get_number(metadata, "start_time_nsec", 1) : get_number(metadata, "start_time_usec", 1000);
    gint64 end =
        exact ? get_number(metadata, "end_time_nsec", 1) : get_number(metadata, "end_time_usec", 1000);
    if (start != RLS_UNKNOWN && end >= start) {
        part->start_ns = part->start_ns == RLS_UNKNOWN ? start : MIN(part->start_ns, start);
        part->end_ns = MAX(part->end_ns, end);
        part->wall_ns = part->end_ns - part->start_ns;
    }
    part->events = MAX(part->events, get_number(metadata, "num_events", 1));

    const json_t *progress = json_object_get(metadata, "training_progress");
    gint64 steps = get_difference(progress, "start_num_timesteps", "end_num_timesteps", 1);
    if (steps > 0) {
        part->steps = part->progress_steps = steps;
        part->progress_ns = get_difference(progress, "start_training_time_us", "end_training_time_us", 1000);
        part->total_steps = get_number(progress, "total_timesteps", 1);
    }
}

static void add_corrections(GArray *cells, const GArray *corrected)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < cells->len; i++) {
        RlsCell *cell = &g_array_index(cells, RlsCell, i);
        cell->corrected_ns = 0;
        g_hash_table_insert(places, rls_venn_dup_cell_key(cell), GUINT_TO_POINTER(i + 1));
    }
    for (guint i = 0; i < corrected->len; i++) {
        RlsCell cell = g_array_index(corrected, RlsCell, i);
        g_autofree char *key = rls_venn_dup_cell_key(&cell);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        cell.corrected_ns = cell.ns;
        cell.ns = 0;
        if (place)
            g_array_index(cells, RlsCell, place - 1).corrected_ns = cell.corrected_ns;
        else
            g_array_append_val(cells, cell);
    }
}

/* Makes the cells add up to the wall time, unless they exceed it. */
static void fit_to_wall_time(RlsPart *part, GArray *cells, gboolean rounded, RlsSummary *summary)
{
    RlsCell rest = {RLS_NO_OPERATION, RLS_UNTRACED, RLS_UNKNOWN_RESOURCE, 0, RLS_UNKNOWN, RLS_UNKNOWN};
    RlsCell *unknown = NULL, *largest = NULL;
    gint64 sum = 0;
    for (guint i = 0; i < cells->len; i++) {
        RlsCell *cell = &g_array_index(cells, RlsCell, i);
        sum = rls_add_times(sum, cell->ns);
        largest = largest && largest->ns >= cell->ns ? largest : cell;
        if (g_str_equal(cell->operation, rest.operation) && g_str_equal(cell->category, rest.category) &&
            g_str_equal(cell->resource, rest.resource))
            unknown = cell;
    }
    if (part->wall_ns == RLS_UNKNOWN)
        part->wall_ns = sum;
    rest.ns = part->wall_ns - sum;
    if (rounded && largest && ABS(rest.ns) <= MIN((gint64)cells->len, largest->ns)) {
        largest->ns += rest.ns;
    } else if (rest.ns < 0) {
        g_autofree char *total = rls_format_duration((double)sum / 1e9);
        g_autofree char *wall = rls_format_duration((double)part->wall_ns / 1e9);
        rls_summary_add_problem(
            summary, part->path, NULL, "exceeds-wall-time", 1,
            "the regions add up to %s in a wall time of %s, so some time is counted twice; "
            "the values are kept",
            total, wall);
    } else if (unknown) {
        unknown->ns += rest.ns;
    } else if (rest.ns > 0) {
        g_array_append_val(cells, rest);
    }
}

static void finish_group(const Group *group, RlsSummary *summary)
{
    RlsPart *part = group->part;
    const GPtrArray *raw = group->files[group->files[1]->len > 0];
    gboolean rounded = FALSE;
    for (guint i = 0; i < raw->len; i++) {
        const RlsVennFile *file = raw->pdata[i];
        take_metadata(part, file->metadata);
        rounded |= file->rounded;
    }
    GArray *cells = part->rows[RLS_ROWS_CELLS] = rls_venn_merge(raw, summary);
    fit_to_wall_time(part, cells, rounded, summary);
    for (guint i = 0; i < cells->len; i++) {
        const RlsCell *cell = &g_array_index(cells, RlsCell, i);
        if (g_str_has_suffix(cell->resource, RLS_GPU))
            part->gpu_busy_ns = rls_add_times(MAX(part->gpu_busy_ns, 0), cell->ns);
    }
    if (group->files[0]->len > 0 && group->files[1]->len > 0) {
        g_autoptr(GArray) corrected = rls_venn_merge(group->files[0], summary);
        add_corrections(cells, corrected);
    }
}

static gboolean read_unit(const RlsUnit *unit, G_GNUC_UNUSED GError **error)
{
    Reading self = {g_ptr_array_new_with_free_func((GDestroyNotify)rls_venn_file_free),
                    g_ptr_array_new_with_free_func(group_free),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    rls_unit_read_each(unit, read_file, &self);
    for (guint i = 0; i < self.groups->len; i++)
        finish_group(self.groups->pdata[i], unit->summary);
    g_hash_table_unref(self.file_keys);
    g_hash_table_unref(self.group_keys);
    g_ptr_array_unref(self.groups);
    g_ptr_array_unref(self.files);
    return TRUE;
}

const RlsReader rls_venn_reader = {"venn", recognise, dup_folder, read_unit};
