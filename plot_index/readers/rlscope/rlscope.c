/* RL-Scope's protobuf traces: which files are read together, and which runs its calibration corrects. */
#include <string.h>

#include "plot_index/readers/rlscope/rlscope-private.h"
#include "plot_index/runs/layout.h"

gboolean rls_rlscope_is_file(const char *name, const char *kind)
{
    static const char infix[] = ".trace_";
    if (!g_str_has_prefix(name, kind) || !g_str_has_prefix(name + strlen(kind), infix))
        return FALSE;
    const char *counter = name + strlen(kind) + strlen(infix),
               *suffix = counter + strspn(counter, "0123456789");
    return suffix > counter && (g_str_equal(suffix, ".proto") || g_str_equal(suffix, ".proto.gz"));
}

static gboolean recognise(const RlsHead *head)
{
    return rls_rlscope_phase_recognise(head->name) || rls_rlscope_costs_recognise(head->name);
}

/* Where the run's calibration would lie, or NULL for a run that is not to be corrected. */
static char *dup_calibration_root(const char *file)
{
    g_autofree char *run = rls_layout_dup_run_folder(file);
    g_auto(RlsLayout) layout = {0};
    if (!rls_layout_parse(&layout, run))
        return g_steal_pointer(&run);
    gboolean measures_cost = g_str_has_prefix(layout.config, "calibration_") ||
                             strstr(layout.config, "uninstrumented") || g_str_equal(layout.config, "gpu_hw");
    return measures_cost ? NULL : g_strdup(layout.root);
}

/* A run is refreshed with the calibration that corrects it. */
static char *dup_folder(const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    if (rls_rlscope_costs_recognise(name))
        return g_path_get_dirname(folder);
    /* The many runs of a sweep stay apart, to be read in parallel. */
    char *root = strstr(path, "/config_time_breakdown") ? dup_calibration_root(path) : NULL;
    return root ? root : rls_layout_dup_run_folder(path);
}

static gboolean read_unit(const RlsUnit *unit, G_GNUC_UNUSED GError **error)
{
    g_auto(RlsRlscopeCosts) costs = {0};
    g_autofree char *root = NULL;
    for (const char *const *path = unit->paths; *path;) {
        g_autofree char *folder = g_path_get_dirname(*path);
        g_autoptr(GPtrArray) files = g_ptr_array_new();
        gsize size = strlen(folder);
        do {
            if (rls_rlscope_phase_recognise(strrchr(*path, '/') + 1))
                g_ptr_array_add(files, (gpointer)*path);
        } while (*++path && g_str_has_prefix(*path, folder) && strrchr(*path, '/') == *path + size);
        if (files->len == 0)
            continue;
        g_ptr_array_add(files, NULL);
        RlsUnit phase = *unit;
        phase.paths = (const char *const *)files->pdata;
        if (!root && (root = dup_calibration_root(*phase.paths)))
            rls_rlscope_costs_load(&costs, root, unit->summary);
        g_autoptr(GError) fault = NULL;
        if (!rls_rlscope_phase_read(&phase, costs.found ? &costs : NULL, &fault))
            rls_summary_reject(unit->summary, *phase.paths, fault);
    }
    return TRUE;
}

const RlsReader rls_rlscope_reader = {"rlscope", recognise, dup_folder, read_unit};
