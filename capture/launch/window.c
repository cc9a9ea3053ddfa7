#include "capture/launch/window.h"

#include "capture/channel/environment.h"
#include "capture/utilization/tree.h"

#define FLUSH_PATIENCE_US (5 * G_USEC_PER_SEC)
#define FLUSH_POLL_US 20000

/* Whether a process of another host lives cannot be seen from here. */
static gboolean has_writers(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        char *host;
        pid_t pid = (pid_t)g_ascii_strtoll(name, &host, 10);
        if ((*host && !g_str_equal(host + 1, g_get_host_name())) || rls_process_is_alive(pid))
            return TRUE;
    }
    return FALSE;
}

void rls_run_window_await_traces(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, RLS_UNFLUSHED_FOLDER, NULL);
    gint64 deadline = g_get_monotonic_time() + FLUSH_PATIENCE_US;
    while (has_writers(path) && g_get_monotonic_time() < deadline)
        g_usleep(FLUSH_POLL_US);
}
