/* dependency.json: which phases of a job wait for which. */
#include "plot_index/readers/json-document.h"

static gboolean recognise(const RlsHead *head)
{
    return g_str_equal(head->name, "dependency.json") || rls_head_has_key(head, "directed_edges");
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    const char *path = unit->paths[0];
    g_autoptr(json_t) root = rls_json_load_object(path, error);
    if (!root)
        return FALSE;
    const json_t *edges = json_object_get(root, "directed_edges");
    if (!json_is_array(edges))
        return rls_fail(error, "%s: has no list \"directed_edges\"", path);
    for (gsize i = 0; i < json_array_size(edges); i++) {
        const char *names[6] = {NULL};
        if (json_unpack(json_array_get(edges, i), "[[sss!][sss!]!]", &names[0], &names[1], &names[2],
                        &names[3], &names[4], &names[5]) != 0)
            return rls_fail(error,
                            "%s: edge %zu is not [[machine, process, phase], [machine, process, phase]]",
                            path, i + 1);
        for (guint j = 0; j < G_N_ELEMENTS(names); j++)
            names[j] = rls_summary_text(unit->summary, names[j]);
        RlsDependency edge = {names[0], names[1], names[2], names[3], names[4], names[5]};
        g_array_append_val(unit->summary->dependencies, edge);
    }
    return TRUE;
}

const RlsReader rls_dependencies_reader = {"dependencies", recognise, NULL, read_unit};
