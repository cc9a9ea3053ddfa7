/* RL-Scope's utilisation: the samples in machine_util files, else the strips made of them, *.js_path.json. */
#include <string.h>

#include "common/format.h"
#include "plot_index/readers/json-document.h"
#include "plot_index/readers/rlscope/rlscope-private.h"

#define SAMPLES "machine_util"

typedef struct {
    GHashTable *devices;
    gboolean has_samples;
} Reading;

static gboolean recognise(const RlsHead *head)
{
    return rls_rlscope_is_file(head->name, SAMPLES) || g_str_has_suffix(head->name, ".js_path.json") ||
           ((rls_head_has_key(head, "start_time_sec") || rls_head_has_key(head, "step_usec")) &&
            (rls_head_has_key(head, "data") || rls_head_has_key(head, "plot_type")));
}

static void add_samples(const json_t *series, gint64 origin, const char *device, RlsPart *part,
                        RlsSummary *summary)
{
    const json_t *shares = json_object_get(series, "util"),
                 *times = json_object_get(series, "start_time_sec");
    for (gsize i = 0; i < MAX(json_array_size(shares), json_array_size(times)); i++) {
        const json_t *share = json_array_get(shares, i);
        gint64 time_ns = rls_json_scale(json_array_get(times, i), RLS_NS_PER_SECOND);
        if (time_ns == RLS_UNKNOWN || !json_is_number(share))
            rls_summary_add_problem(summary, part->path, NULL, "bad-sample", 1,
                                    "a sample lacks its time or its utilisation; dropped");
        else
            rls_part_add_utilization(part, part->machine, device, origin + time_ns,
                                     100 * json_number_value(share));
    }
}

static gboolean read_file(const char *path, RlsSummary *summary, gpointer data, GError **error)
{
    const Reading *self = data;
    if (rls_rlscope_is_file(strrchr(path, '/') + 1, SAMPLES))
        return rls_rlscope_read_utilization(path, summary, error);
    g_autoptr(json_t) root = rls_json_load_object(path, error);
    if (!root)
        return FALSE;
    const json_t *metadata = json_object_get(root, "metadata");
    const json_t *raw = json_object_get(root, "unnorm_data"),
                 *series = raw ? raw : json_object_get(root, "data");
    const char *device = rls_summary_text(summary, rls_json_get_text(metadata, "device_name"));
    if (!device)
        return rls_fail(error, "%s: \"metadata\" has no \"device_name\"", path);
    if (!json_is_array(json_object_get(series, "util")))
        return rls_fail(error, "%s: has no list \"util\" under \"unnorm_data\" or \"data\"", path);

    RlsPart *part = rls_summary_add_part(summary, path, "js_path", RLS_GRADE_TIMELESS, RLS_GROUP_FOLDER);
    part->machine = rls_summary_text(summary, rls_json_get_text(metadata, "machine_name"));
    RLS_PART_ADD(part, RLS_ROWS_ARTIFACTS, RlsArtifact, "HeatScale", .device = device, .path = part->path);
    const char *key = rls_summary_printf(summary, "%s\n%s", part->machine ? part->machine : "", device);
    const char *first = g_hash_table_lookup(self->devices, key);
    if (first) {
        rls_summary_add_problem(summary, path, NULL, "duplicate-artifact", 1,
                                "describes the same device as %s, which is used", first);
        return TRUE;
    }
    g_hash_table_insert(self->devices, (gpointer)key, (gpointer)path);
    /* The smoothed series counts from the start; the raw one is in epoch time. */
    gint64 start = rls_json_scale(json_object_get(metadata, "start_time_usec"), 1000);
    if (!self->has_samples)
        add_samples(series, raw || start == RLS_UNKNOWN ? 0 : start, device, part, summary);
    return TRUE;
}

static gboolean read_unit(const RlsUnit *unit, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GHashTable) devices = g_hash_table_new(NULL, NULL);
    Reading self = {devices};
    for (const char *const *path = unit->paths; *path; path++)
        self.has_samples |= rls_rlscope_is_file(strrchr(*path, '/') + 1, SAMPLES);
    return rls_unit_read_each(unit, read_file, &self);
}

static char *dup_folder(const char *path)
{
    return g_path_get_dirname(path);
}

const RlsReader rls_js_path_reader = {"js_path", recognise, dup_folder, read_unit};
