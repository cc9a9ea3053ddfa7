#include "plot_index/model/vocabulary.h"

#include <string.h>

static int category_rank(const char *category)
{
    enum {
        USER = 3
    };
    static const char *const order[] = {RLS_CUDA,    RLS_BACKEND, RLS_SIMULATOR, [USER + 1] = RLS_GPU_WAIT,
                                        RLS_NATIVE,  RLS_SYSTEM,  RLS_GC,        RLS_PYTHON,
                                        RLS_BLOCKED, RLS_UNTRACED};
    for (int i = 0; i < (int)G_N_ELEMENTS(order); i++)
        if (g_strcmp0(order[i], category) == 0)
            return i;
    return USER;
}

int rls_category_compare(const char *a, const char *b)
{
    int order = category_rank(a) - category_rank(b);
    return order ? order : strcmp(a, b);
}

const char *rls_category_get_resource(const char *category, gboolean gpu_busy)
{
    if (g_str_equal(category, RLS_GPU_WAIT) || g_str_equal(category, RLS_BLOCKED))
        return gpu_busy ? RLS_GPU : RLS_IDLE;
    return gpu_busy ? RLS_CPU_GPU : RLS_CPU;
}

static const struct {
    const char *stored, *category;
} stored_names[] = {
    {"CUDA API CPU", RLS_CUDA},
    {"Framework API C", RLS_BACKEND},
    {"Simulator C", RLS_SIMULATOR},
    {"Python", RLS_PYTHON},
    {"Untraced", RLS_UNTRACED},
    /* Obsolete: read, never written. */
    {"Python profiler", RLS_PYTHON},
    {"Unknown", RLS_UNTRACED},
    {"Dummy event", RLS_UNTRACED},
};

const char *rls_category_from_stored(const char *stored)
{
    for (guint i = 0; i < G_N_ELEMENTS(stored_names); i++)
        if (g_str_equal(stored_names[i].stored, stored))
            return stored_names[i].category;
    return stored;
}

const char *rls_category_to_stored(const char *category)
{
    for (guint i = 0; i < G_N_ELEMENTS(stored_names); i++)
        if (g_str_equal(stored_names[i].category, category))
            return stored_names[i].stored;
    return category;
}

const char *rls_wait_get_name(guint32 cause)
{
    static const char *const causes[] = {RLS_WAIT_UNKNOWN, RLS_WAIT_CPU,  RLS_WAIT_GIL,   RLS_WAIT_LOCK,
                                         RLS_WAIT_DISK,    RLS_WAIT_PIPE, RLS_WAIT_SLEEP, RLS_WAIT_CHILD};
    return causes[cause < G_N_ELEMENTS(causes) ? cause : 0];
}
