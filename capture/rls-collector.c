/* rls-collector: writes the traces of one job's processes on one host. rls-prof starts it, or else the first
 * process that records. */
#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/channel/environment.h"
#include "capture/channel/socket.h"
#include "capture/cluster/host-clocks.h"
#include "capture/collector/code-files.h"
#include "capture/collector/places.h"
#include "capture/collector/server.h"
#include "common/cli.h"
#include "common/format.h"

static char *directory;

static const GOptionEntry options[] = {
    {"serve", 0, 0, G_OPTION_ARG_FILENAME, &directory, "Write into DIR for the processes on descriptor 3",
     "DIR"},
    {NULL},
};

static const RlsCommand cli = {
    .name = RLS_COLLECTOR_PROGRAM,
    .arguments = "",
    .summary =
        "Writes the traces of a job's processes on one host, and samples their utilisation. It is started\n"
        "by rls-prof or by the first process that records, and ends with the job. There is no need to run "
        "it.",
    .examples = "Examples:\n"
                "  pgrep -a rls-collector\n",
    .options = options,
};

/* A scheduler warns all processes of a job at once, and the job's last moments are to be recorded too. The
 * starter may have left anything blocked or ignored. */
static void prepare_process(void)
{
    static const int ignored[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    for (gsize i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    fcntl(RLS_COLLECTOR_SOCKET, F_SETFD, FD_CLOEXEC);
    listen(RLS_COLLECTOR_SOCKET,
           rls_socket_choose_backlog()); /* which makes this process the one that peers see */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    G_GNUC_UNUSED int ignored_result = chdir("/");
}

/* See RLS_UNFLUSHED_FOLDER. Returns its path. */
static char *mark_unflushed(void)
{
    g_autofree char *folder = g_build_filename(directory, RLS_UNFLUSHED_FOLDER, NULL);
    g_autofree char *name = g_strdup_printf("%d@%s", getpid(), g_get_host_name());
    int fd = rls_shared_dir_claim(folder, name);
    if (fd >= 0)
        close(fd);
    return g_build_filename(folder, name, NULL);
}

static gint64 choose_event_bytes(void)
{
    const char *chosen = g_getenv(RLS_ENV_KEEP_EVENTS);
    gint64 bytes = 0;
    if (!chosen || !rls_parse_size(chosen, &bytes))
        rls_parse_size(RLS_DEFAULT_KEEP_EVENTS, &bytes);
    return MAX(bytes, 1);
}

static void serve(void)
{
    int notify = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    RlsCollectedRun run = {directory,
                           rls_run_folder_new(directory, notify),
                           rls_environment_is_from_other_host() ? rls_host_clocks_align(directory)
                                                                : rls_environment_get_ns(RLS_ENV_SHIFT),
                           .window_start_ns = rls_environment_get_ns(RLS_ENV_WINDOW_START),
                           .window_end_ns = rls_environment_get_ns(RLS_ENV_WINDOW_END),
                           .event_bytes = choose_event_bytes()};
    run.epoch_offset_ns = rls_clock_measure_epoch_offset() + run.shift_ns;
    gboolean is_wanted = !rls_collected_run_is_past_window(&run, rls_collected_run_now(&run));
    g_autofree char *mark = run.window_end_ns && is_wanted ? mark_unflushed() : NULL;
    RlsHostWatchTasks tasks = {g_getenv(RLS_ENV_UTILIZATION) != NULL,
                               g_getenv(RLS_ENV_JOB) && g_strcmp0(g_getenv(RLS_ENV_MODE), "off") != 0};
    RlsHostWatch *watch = rls_host_watch_new(&run, tasks, notify);
    RlsLive *live = rls_live_new(&run, watch);
    rls_server_run(&run, watch, live, RLS_COLLECTOR_SOCKET, notify);
    rls_live_set_running(live, FALSE);
    gboolean is_watch_done = rls_host_watch_free(watch), is_written = rls_run_folder_await_sync(run.folder);
    if (mark)
        unlink(mark);
    if (!is_watch_done || !is_written)
        _exit(RLS_EXIT_FAILED); /* a thread hangs */
    rls_run_folder_free(run.folder);
    rls_live_free(live);
    rls_code_files_forget();
    rls_places_forget();
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_auto(GStrv) rest = rls_cli_parse(&cli, argv);
    int is_listening = 0;
    getsockopt(RLS_COLLECTOR_SOCKET, SOL_SOCKET, SO_ACCEPTCONN, &is_listening,
               &(socklen_t){sizeof is_listening});
    if (!directory || *rest || !is_listening)
        return rls_complain_usage("this is started by rls-prof, or by a process that records");
    prepare_process();
    serve();
    return RLS_EXIT_OK;
}
