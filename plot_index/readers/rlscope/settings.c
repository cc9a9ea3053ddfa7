/* RL-Scope's rlscope_config.json and experiment_config.json, which describe runs and hold no times. */
#include "plot_index/readers/json-document.h"

static gboolean is_experiment(const char *name)
{
    return g_str_has_suffix(name, "experiment_config.json") ||
           g_str_has_suffix(name, "experiment_config.json.gz");
}

static gboolean recognise(const RlsHead *head)
{
    return g_str_equal(head->name, "rlscope_config.json") || g_str_equal(head->name, "iml_config.json") ||
           g_str_equal(head->name, "experiment_config.json");
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    g_autoptr(json_t) root = rls_json_load_object(unit->paths[0], error);
    if (!root)
        return FALSE;
    /* The rest of rlscope_config.json stays out of the index: its "env" is the whole process environment. */
    rls_json_copy_metadata(is_experiment(unit->paths[0]) ? root : json_object_get(root, "metadata"),
                           unit->summary);
    return TRUE;
}

const RlsReader rls_settings_reader = {"settings", recognise, NULL, read_unit};
