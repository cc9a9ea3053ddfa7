#include "capture/cluster/problems.h"

#include <string.h>
#include <unistd.h>

#include "capture/channel/environment.h"
#include "common/format.h"

#define SUFFIX ".json"

void rls_problems_post(const char *folder, const char *kind, guint count, const char *message)
{
    g_autofree char *problems = g_build_filename(folder, RLS_PROBLEMS_FOLDER, NULL);
    g_autofree char *topic = g_strdup_printf("%s-%d@%s", kind, getpid(), g_get_host_name());
    g_autoptr(json_t) problem = json_pack("{s:s, s:I, s:o}", "kind", kind, "count", (json_int_t)count,
                                          "message", rls_json_new_text(message));
    rls_shared_dir_post(problems, topic, problem);
}

json_t *rls_problems_gather(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, RLS_PROBLEMS_FOLDER, NULL);
    g_autoptr(GPtrArray) topics = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, SUFFIX))
            g_ptr_array_add(topics, g_strndup(name, strlen(name) - strlen(SUFFIX)));
    g_ptr_array_sort(topics, rls_compare_natural_items);
    g_autoptr(json_t) problems = json_array();
    for (guint i = 0; i < topics->len; i++)
        json_array_append_new(problems, rls_shared_dir_read(path, topics->pdata[i]));
    return json_array_size(problems) ? g_steal_pointer(&problems) : NULL;
}
