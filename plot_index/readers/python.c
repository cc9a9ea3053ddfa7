#include "plot_index/readers/python.h"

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
