#include "plot_index/readers/python.h"

#include <math.h>

#include "plot_index/analysis/event.h"
#include "plot_index/readers/sagemaker/sagemaker.h"

/* Each as torch.profiler and as VizTracer spell it. */
static const char *const waits[][2] = {
    {"<built-in function sleep", "time.sleep"},
    {"<built-in function select", "select.select"},
    {"<built-in function waitpid", "posix.waitpid"},
    {"<built-in method poll of select.poll", "select.poll.poll"},
    {"<built-in method poll of select.epoll", "select.epoll.poll"},
    {"<built-in method acquire of _thread.lock", "_thread.lock.acquire"},
    {"<built-in method acquire of _thread.RLock", "_thread.RLock.acquire"},
    {"<built-in method acquire of _multiprocessing.SemLock", "_multiprocessing.SemLock.acquire"},
    {"<built-in method get of _queue.SimpleQueue", "_queue.SimpleQueue.get"},
    {"<built-in method run_backward of torch._C._EngineBase", "torch._C._EngineBase.run_backward"},
};

gboolean rls_python_frame_waits(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(waits); i++)
        if (g_str_has_prefix(name, waits[i][0]) || g_str_equal(name, waits[i][1]))
            return TRUE;
    return FALSE;
}

gboolean rls_python_short_frame_waits(const char *name)
{
    g_autofree char *tail = g_strconcat(".", name, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(waits); i++)
        if (g_str_has_suffix(waits[i][1], tail))
            return !g_str_equal(name, "get"); /* far more often a dictionary's */
    return FALSE;
}

const char *rls_python_name_function(RlsSummary *summary, const char *function, const char *file, gint64 line)
{
    return rls_summary_printf(summary, "%.1024s (%.1024s:%" G_GINT64_FORMAT ")", function, file, line);
}

RlsPart *rls_python_add_profile(RlsSummary *summary, const char *path, const char *format)
{
    RlsPart *part = rls_summary_add_part(summary, path, format, RLS_GRADE_RAW, RLS_PLACE_FILE);
    part->process = RLS_MAIN_PROCESS;
    part->phase = RLS_TRAINING;
    RLS_PART_ADD(part, RLS_ROWS_ARTIFACTS, RlsArtifact, .path = part->path);
    rls_sagemaker_place_profile(part, summary);
    return part;
}

void rls_python_finish_profile(RlsPart *part, gint64 samples)
{
    static const char *const categories[] = {RLS_NATIVE, RLS_PYTHON, RLS_BLOCKED};
    const GArray *functions = part->rows[RLS_ROWS_FUNCTIONS];
    gint64 times[G_N_ELEMENTS(categories)] = {0}, sum = 0;
    for (guint i = 0; functions && i < functions->len; i++) {
        const RlsFunction *function = &g_array_index(functions, RlsFunction, i);
        gint64 own = CLAMP(function->self_ns, 0, RLS_TIME_LIMIT - sum);
        for (guint j = 0; j < G_N_ELEMENTS(categories); j++)
            times[j] += g_str_equal(function->category, categories[j]) ? own : 0;
        sum += own;
    }
    for (guint i = 0; i < G_N_ELEMENTS(categories); i++)
        if (times[i] > 0)
            RLS_PART_ADD(part, RLS_ROWS_CELLS, RlsCell, RLS_NO_OPERATION, categories[i],
                         rls_category_get_resource(categories[i], FALSE), times[i], RLS_UNKNOWN,
                         samples < 0 ? RLS_UNKNOWN
                                     : MAX(llround((double)samples * ((double)times[i] / (double)sum)), 1));

    /* A profiler's clock can run a little ahead of the bounds that were noted around it. */
    gint64 wall = MAX(part->wall_ns, sum);
    if (wall > sum)
        rls_part_set_untraced(part, wall - sum);
    part->wall_ns = wall;
    if (part->start_ns != RLS_UNKNOWN)
        part->end_ns = part->start_ns + wall;
}
