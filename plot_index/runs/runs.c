#include "plot_index/runs/runs.h"

#include <jansson.h>
#include <string.h>

#include "common/format.h"
#include "plot_index/runs/layout.h"

struct RlsRuns {
    GStringChunk *texts;
    GPtrArray *parts, *runs;
    GHashTable *runs_by_key;
    GHashTable *metadata; /* a table of it for each folder */
    GHashTable *recorded; /* the folders that hold a whole run, whatever lies below them */
    GHashTable *captures; /* the latest run in each log folder of TensorFlow or JAX */
};

static void run_free(gpointer data)
{
    RlsRun *run = data;
    g_ptr_array_unref(run->parts);
    g_hash_table_unref(run->metadata);
    g_free(run);
}

RlsRuns *rls_runs_new(void)
{
    RlsRuns *self = g_new(RlsRuns, 1);
    *self =
        (RlsRuns){g_string_chunk_new(65536),
                  g_ptr_array_new_with_free_func(g_free),
                  g_ptr_array_new_with_free_func(run_free),
                  g_hash_table_new(g_str_hash, g_str_equal),
                  g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref),
                  g_hash_table_new(g_str_hash, g_str_equal),
                  g_hash_table_new(g_str_hash, g_str_equal)};
    return self;
}

void rls_runs_free(RlsRuns *self)
{
    g_hash_table_unref(self->captures);
    g_hash_table_unref(self->recorded);
    g_hash_table_unref(self->metadata);
    g_hash_table_unref(self->runs_by_key);
    g_ptr_array_unref(self->runs);
    g_ptr_array_unref(self->parts);
    g_string_chunk_free(self->texts);
    g_free(self);
}

static char *keep(RlsRuns *self, const char *text)
{
    return g_string_chunk_insert_const(self->texts, text ? text : "");
}

static char *take(RlsRuns *self, char *text)
{
    char *kept = keep(self, text);
    g_free(text);
    return kept;
}

void rls_runs_add_part(RlsRuns *self, const RlsRunPart *part)
{
    RlsRunPart *copy = g_memdup2(part, sizeof *part);
    copy->path = keep(self, part->path);
    copy->status = keep(self, part->status);
    copy->machine = keep(self, part->machine);
    copy->process = keep(self, part->process);
    copy->phase = keep(self, part->phase);
    copy->stated_run = keep(self, part->stated_run);
    copy->title = part->title ? keep(self, part->title) : NULL;
    copy->parent = part->parent ? keep(self, part->parent) : NULL;
    g_ptr_array_add(self->parts, copy);
    if (part->grade == RLS_GRADE_TOTAL && part->grouping == RLS_GROUP_FOLDER)
        g_hash_table_add(self->recorded, take(self, rls_layout_dup_run_folder(part->path)));
}

void rls_runs_add_metadata(RlsRuns *self, const char *file, const char *key, const char *value)
{
    char *folder = take(self, rls_layout_dup_run_folder(file));
    GHashTable *entries = g_hash_table_lookup(self->metadata, folder);
    if (!entries)
        g_hash_table_insert(self->metadata, folder, entries = g_hash_table_new(g_str_hash, g_str_equal));
    g_hash_table_insert(entries, keep(self, key), keep(self, value));
}

/* The folder's own metadata, then that of the folders above it. */
static GHashTable *collect_metadata(const RlsRuns *self, const char *folder)
{
    GHashTable *all = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *path = g_strdup(folder);
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        GHashTable *entries = g_hash_table_lookup(self->metadata, path);
        if (!entries)
            continue;
        GHashTableIter iter;
        g_hash_table_iter_init(&iter, entries);
        for (gpointer key = NULL, value = NULL; g_hash_table_iter_next(&iter, &key, &value);)
            if (!g_hash_table_contains(all, key))
                g_hash_table_insert(all, key, value);
    }
    return all;
}

/* NULL unless the metadata names a workload. */
static const char *stated_workload(RlsRuns *self, const RlsRun *run)
{
    const char *workload = g_hash_table_lookup(run->metadata, "workload");
    const char *algo = g_hash_table_lookup(run->metadata, "algo"),
               *env = g_hash_table_lookup(run->metadata, "env");
    if (workload && *workload)
        return workload;
    return algo && *algo && env && *env ? take(self, g_strconcat(algo, "/", env, NULL)) : NULL;
}

/* The run called after the last name of path, which also identifies it. */
static RlsRun *get_run(RlsRuns *self, const char *key, const char *path, const char *folder)
{
    RlsRun *run = g_hash_table_lookup(self->runs_by_key, key);
    if (run)
        return run;
    RlsName name = {take(self, g_path_get_basename(path)), take(self, g_path_get_dirname(path)), key};
    run = g_new(RlsRun, 1);
    *run = (RlsRun){
        name, name, "default", "ok", 1, folder, NULL, g_ptr_array_new(), collect_metadata(self, folder)};
    const char *stated = stated_workload(self, run);
    if (stated)
        run->workload = (RlsName){stated, path, key};
    g_ptr_array_add(self->runs, run);
    g_hash_table_insert(self->runs_by_key, (gpointer)key, run);
    return run;
}

static RlsRun *get_file_run(RlsRuns *self, const RlsRunPart *part)
{
    char *folder = take(self, g_path_get_dirname(part->path));
    g_autofree char *stem = rls_layout_dup_stem(part->path);
    return get_run(self, part->path, take(self, g_build_filename(folder, stem, NULL)), folder);
}

/* A row of a table of timings. */
static RlsRun *get_stated_run(RlsRuns *self, const RlsRunPart *part)
{
    json_t *stated = json_loads(part->stated_run, 0, NULL), *metadata = NULL, *value = NULL;
    const char *workload = "", *config = "default", *key = NULL;
    json_int_t repetition = 1;
    json_unpack(stated, "{ss ss sI so}", "workload", &workload, "config", &config, "repetition", &repetition,
                "metadata", &metadata);
    char *folder = take(self, g_path_get_dirname(part->path));
    g_autofree char *stem = rls_layout_dup_stem(part->path);
    char *table = take(self, g_build_filename(folder, stem, NULL));
    char *name = take(self, g_strdup_printf("%s/%s/%s/%lld", stem, workload, config, repetition));

    RlsRun *run = get_run(self, take(self, g_strconcat(part->path, part->stated_run, NULL)), table, folder);
    run->name.text = name;
    run->workload = (RlsName){keep(self, workload), table, part->path};
    run->config = keep(self, config);
    run->repetition = repetition;
    if (json_object_get(stated, "status"))
        run->status = keep(self, json_string_value(json_object_get(stated, "status")));
    json_object_foreach(metadata, key, value)
        g_hash_table_insert(run->metadata, keep(self, key), keep(self, json_string_value(value)));
    json_decref(stated);
    return run;
}

/* The hosts of one capture by TensorFlow or JAX. It is called after the log folder and, if that has several,
 * its own. */
static RlsRun *get_capture_run(RlsRuns *self, const RlsRunPart *part, const char *log_folder)
{
    char *capture = take(self, g_path_get_dirname(part->path));
    RlsRun *run = get_run(self, capture, log_folder, log_folder);
    RlsRun *both[] = {run, g_hash_table_lookup(self->captures, log_folder)};
    for (guint i = 0; i < 2 && both[1] && both[1] != run; i++) {
        g_autofree char *log = g_path_get_basename(log_folder),
                        *own = g_path_get_basename(both[i]->name.identity);
        const char *text = take(self, g_build_filename(log, own, NULL));
        if (both[i]->workload.text == both[i]->name.text)
            both[i]->workload.text = text;
        both[i]->name.text = text;
    }
    g_hash_table_insert(self->captures, (gpointer)log_folder, run);
    return run;
}

static void name_config_run(RlsRuns *self, RlsRun *run, const RlsLayout *layout)
{
    const char *root = keep(self, layout->root), *above = take(self, g_path_get_dirname(root));
    const char *root_name = take(self, g_path_get_basename(root));
    run->config = keep(self, layout->config);
    run->repetition = layout->repetition;
    run->family = take(self, g_build_filename(root, layout->below, NULL));
    run->name.text = take(self, g_build_filename(root_name, run->folder + strlen(root), NULL));
    run->name.context = above;

    g_auto(GStrv) below = g_strsplit(layout->below, "/", -1);
    if (layout->depth >= 2 && !g_hash_table_contains(run->metadata, "algo") &&
        !g_hash_table_contains(run->metadata, "env")) {
        g_hash_table_insert(run->metadata, "algo", keep(self, below[0]));
        g_hash_table_insert(run->metadata, "env", keep(self, below[1]));
    }
    const char *stated = stated_workload(self, run);
    if (!stated && layout->depth == 0) {
        run->workload = (RlsName){root_name, above, run->family};
        return;
    }
    /* A folder besides <algo>/<env>, such as num_workers_4, sets the workload apart from its siblings. */
    const char *extra = layout->depth % 2 ? below[layout->depth - 1] : NULL;
    run->workload = (RlsName){take(self, g_build_filename(stated ? stated : root_name, extra, NULL)),
                              stated ? root : above, run->family};
}

/* NULL if the part lies in no config folder, or too deep in one for that to be its run. */
static RlsRun *find_config_run(RlsRuns *self, const RlsRunPart *part, const char *folder)
{
    g_auto(RlsLayout) layout = {0};
    if (part->grouping == RLS_GROUP_ALONE || !rls_layout_parse(&layout, folder))
        return NULL;
    if (g_hash_table_contains(self->recorded, layout.folder) ||
        (part->grouping != RLS_GROUP_FOLDER && layout.depth == 1)) {
        folder = keep(self, layout.folder);
        layout.below = "";
        layout.depth = 0;
    }
    if (layout.depth > (part->grouping == RLS_GROUP_FOLDER ? 3U : 2U))
        return NULL;
    RlsRun *run = get_run(self, folder, folder, folder);
    if (!run->family)
        name_config_run(self, run, &layout);
    return run;
}

static gboolean has_standard_name(const RlsRunPart *part)
{
    return g_str_has_suffix(part->path, ".pt.trace.json") ||
           g_str_has_suffix(part->path, ".pt.trace.json.gz");
}

static void assign_ranks(RlsRuns *self, const char *folder, GPtrArray *parts)
{
    guint standard = 0;
    for (guint i = 0; i < parts->len; i++)
        standard += has_standard_name(parts->pdata[i]);
    g_autoptr(GPtrArray) clusters = rls_run_parts_cluster(parts);
    for (guint i = 0; i < clusters->len; i++) {
        GPtrArray *cluster = clusters->pdata[i];
        const RlsRunPart *first = cluster->pdata[0];
        gboolean after_folder = cluster->len > 1 || (standard == 1 && has_standard_name(first));
        RlsRun *run = after_folder ? get_run(self, first->path, folder, folder) : get_file_run(self, first);
        g_ptr_array_extend(run->parts, cluster, NULL, NULL);
    }
}

/* NULL where the part's place depends on the other files of its folder. */
static RlsRun *find_run(RlsRuns *self, const RlsRunPart *part, const char *folder)
{
    if (*part->stated_run)
        return get_stated_run(self, part);
    RlsRun *run = find_config_run(self, part, folder);
    if (run || part->grouping == RLS_GROUP_RANK)
        return run;
    if (part->grouping == RLS_GROUP_FOLDER)
        return get_run(self, folder, folder, folder);
    if (part->grouping == RLS_GROUP_FILE && part->grade == RLS_GRADE_TIMELESS)
        return NULL;
    return rls_layout_is_in_capture(part->path) ? get_capture_run(self, part, folder)
                                                : get_file_run(self, part);
}

/* A log of utilisation belongs to the run beside it, where its folder holds just one of each. */
static void assign_logs(RlsRuns *self, const GPtrArray *logs)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal); /* NULL where in doubt */
    g_autoptr(GHashTable) logged = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->runs->len; i++) {
        RlsRun *run = self->runs->pdata[i];
        g_hash_table_insert(hosts, (gpointer)run->folder,
                            g_hash_table_contains(hosts, run->folder) ? NULL : run);
    }
    for (guint i = 0; i < logs->len; i++) {
        char *folder = take(self, g_path_get_dirname(((RlsRunPart *)logs->pdata[i])->path));
        if (!g_hash_table_add(logged, folder))
            g_hash_table_remove(hosts, folder);
    }
    for (guint i = 0; i < logs->len; i++) {
        RlsRunPart *log = logs->pdata[i];
        RlsRun *host = g_hash_table_lookup(hosts, take(self, g_path_get_dirname(log->path)));
        g_ptr_array_add((host ? host : get_file_run(self, log))->parts, log);
    }
}

static void assign_parts(RlsRuns *self)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) rank_folders = g_ptr_array_new();
    g_autoptr(GPtrArray) logs = g_ptr_array_new();
    for (guint i = 0; i < self->parts->len; i++) {
        RlsRunPart *part = self->parts->pdata[i];
        char *folder = take(self, rls_layout_dup_run_folder(part->path));
        RlsRun *run = find_run(self, part, folder);
        if (!run && part->grouping != RLS_GROUP_RANK) {
            g_ptr_array_add(logs, part);
            continue;
        }
        if (!run && !g_hash_table_contains(ranks, folder)) {
            g_hash_table_insert(ranks, folder, g_ptr_array_new());
            g_ptr_array_add(rank_folders, folder);
        }
        g_ptr_array_add(run ? run->parts : g_hash_table_lookup(ranks, folder), part);
    }
    for (guint i = 0; i < rank_folders->len; i++)
        assign_ranks(self, rank_folders->pdata[i], g_hash_table_lookup(ranks, rank_folders->pdata[i]));
    assign_logs(self, logs);
}

/* A run that failed early, or a baseline that wrote no metadata, is of the workload that its siblings state.
 */
static void share_workloads(RlsRuns *self)
{
    g_autoptr(GHashTable) models = g_hash_table_new(NULL, NULL); /* NULL where siblings disagree */
    for (guint i = 0; i < self->runs->len; i++) {
        RlsRun *run = self->runs->pdata[i];
        if (!run->family || !stated_workload(self, run))
            continue;
        RlsRun *model =
            g_hash_table_contains(models, run->family) ? g_hash_table_lookup(models, run->family) : run;
        gboolean agrees = model && model->workload.text == run->workload.text;
        g_hash_table_insert(models, (gpointer)run->family, agrees ? model : NULL);
    }
    for (guint i = 0; i < self->runs->len; i++) {
        RlsRun *run = self->runs->pdata[i];
        const RlsRun *model = g_hash_table_lookup(models, run->family);
        if (model)
            run->workload = model->workload;
    }
}

static int compare_runs(gconstpointer first, gconstpointer second)
{
    const RlsRun *a = *(RlsRun *const *)first, *b = *(RlsRun *const *)second;
    int order = rls_compare_natural(a->workload.text, b->workload.text);
    order = order ? order : !strstr(a->config, "uninstrumented") - !strstr(b->config, "uninstrumented");
    order = order ? order : rls_compare_natural(a->config, b->config);
    order = order ? order : (a->repetition > b->repetition) - (a->repetition < b->repetition);
    return order ? order : rls_compare_natural(a->name.text, b->name.text);
}

const GPtrArray *rls_runs_assemble(RlsRuns *self)
{
    assign_parts(self);
    share_workloads(self);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) workloads = g_ptr_array_new();
    for (guint i = 0; i < self->runs->len; i++) {
        RlsRun *run = self->runs->pdata[i];
        rls_run_parts_arrange(run->parts, self->texts);
        for (guint j = 0; j < run->parts->len; j++) {
            const RlsRunPart *part = run->parts->pdata[j];
            if (*part->status && !g_str_equal(part->status, "ok"))
                run->status = part->status;
        }
        g_ptr_array_add(names, &run->name);
        g_ptr_array_add(workloads, &run->workload);
    }
    rls_names_separate(names, self->texts);
    rls_names_separate(workloads, self->texts);
    g_ptr_array_sort(self->runs, compare_runs);
    return self->runs;
}
