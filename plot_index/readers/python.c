#include "plot_index/readers/python.h"

#include <string.h>

/* Functions in C that wait, as torch.profiler and as other profilers spell them. */
static const struct {
    const char *torch_name, *name, *cause;
    gboolean common; /* its last word alone is far more often another function's name */
} builtin_waits[] = {
    {"<built-in function sleep>", "time.sleep", RLS_WAIT_SLEEP},
    {"<built-in function select>", "select.select", RLS_WAIT_PIPE},
    {"<built-in function waitpid>", "posix.waitpid", RLS_WAIT_CHILD},
    {"<built-in function read>", "posix.read", RLS_WAIT_UNKNOWN, TRUE},
    {"<built-in method poll of select.poll ", "select.poll.poll", RLS_WAIT_PIPE},
    {"<built-in method poll of select.epoll ", "select.epoll.poll", RLS_WAIT_PIPE},
    {"<built-in method acquire of _thread.lock ", "_thread.lock.acquire", RLS_WAIT_LOCK},
    {"<built-in method acquire of _thread.RLock ", "_thread.RLock.acquire", RLS_WAIT_LOCK},
    {"<built-in method join of _thread._ThreadHandle ", "_thread._ThreadHandle.join", RLS_WAIT_LOCK, TRUE},
    {"<built-in method acquire of _multiprocessing.SemLock ", "_multiprocessing.SemLock.acquire",
     RLS_WAIT_LOCK},
    {"<built-in method get of _queue.SimpleQueue ", "_queue.SimpleQueue.get", RLS_WAIT_LOCK, TRUE},
    {"<built-in method _accept of socket ", "_socket.socket._accept", RLS_WAIT_PIPE},
    {"<built-in method recv of socket ", "_socket.socket.recv", RLS_WAIT_PIPE},
    {"<built-in method recv_into of socket ", "_socket.socket.recv_into", RLS_WAIT_PIPE},
    {"<built-in method recvfrom of socket ", "_socket.socket.recvfrom", RLS_WAIT_PIPE},
    {"<built-in method recvmsg of socket ", "_socket.socket.recvmsg", RLS_WAIT_PIPE},
};

/* The autograd engine runs on threads of its own, or inside this call. torch.profiler shows that work itself,
 * so there the call is a wait. Other profilers show only the call, which then stands for the work. */
#define TORCH_RUN_BACKWARD "<built-in method run_backward of torch._C._EngineBase "
#define RUN_BACKWARD "torch._C._EngineBase.run_backward"

static const struct {
    const char *file, *function, *cause;
} function_waits[] = {
    {"threading.py", "wait", RLS_WAIT_LOCK},
    {"threading.py", "join", RLS_WAIT_LOCK},
    {"threading.py", "_wait_for_tstate_lock", RLS_WAIT_LOCK},
    {"selectors.py", "select", RLS_WAIT_PIPE},
    {"socket.py", "accept", RLS_WAIT_PIPE},
    {"socket.py", "readinto", RLS_WAIT_PIPE},
    {"subprocess.py", "_try_wait", RLS_WAIT_CHILD},
    {"multiprocessing/connection.py", "_recv", RLS_WAIT_PIPE},
    {"multiprocessing/pool.py", "_handle_tasks", RLS_WAIT_LOCK},
    {"multiprocessing/popen_fork.py", "poll", RLS_WAIT_CHILD},
    {"multiprocessing/resource_tracker.py", "main", RLS_WAIT_PIPE},
    {"multiprocessing/synchronize.py", "__enter__", RLS_WAIT_LOCK},
    {"concurrent/futures/thread.py", "_worker", RLS_WAIT_LOCK},
};

/* Whether text ends with tail, and that is all of it or follows the separator. */
static gboolean ends_with_piece(const char *text, char separator, const char *tail)
{
    gsize before = strlen(text) - strlen(tail);
    return g_str_has_suffix(text, tail) && (before == 0 || text[before - 1] == separator);
}

const char *rls_python_torch_builtin_wait(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(builtin_waits); i++)
        if (g_str_has_prefix(name, builtin_waits[i].torch_name))
            return builtin_waits[i].cause;
    return g_str_has_prefix(name, TORCH_RUN_BACKWARD) ? RLS_WAIT_UNKNOWN : NULL;
}

const char *rls_python_builtin_wait(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(builtin_waits); i++)
        if (ends_with_piece(builtin_waits[i].name, '.', name) &&
            (!builtin_waits[i].common || strchr(name, '.')))
            return builtin_waits[i].cause;
    return NULL;
}

const char *rls_python_builtin_category(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(builtin_waits); i++)
        if (g_str_equal(name, builtin_waits[i].name))
            return RLS_BLOCKED;
    return g_str_equal(name, RUN_BACKWARD) ? RLS_BACKEND : RLS_NATIVE;
}

const char *rls_python_short_builtin_category(const char *name)
{
    if (rls_python_builtin_wait(name))
        return RLS_BLOCKED;
    return ends_with_piece(RUN_BACKWARD, '.', name) ? RLS_BACKEND : RLS_NATIVE;
}

const char *rls_python_function_wait(const char *function, const char *file)
{
    for (guint i = 0; i < G_N_ELEMENTS(function_waits); i++)
        if (ends_with_piece(function, '.', function_waits[i].function) &&
            ends_with_piece(file, '/', function_waits[i].file))
            return function_waits[i].cause;
    return NULL;
}

const char *rls_python_name_function(RlsSummary *summary, const char *function, const char *file, gint64 line)
{
    return rls_summary_printf(summary, "%.1024s (%.1024s:%" G_GINT64_FORMAT ")", function, file, line);
}
