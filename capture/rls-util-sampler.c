/* rls-util-sampler: logs a process tree's use of CPU and memory, and the GPUs' load, for as long as it lives.
 */
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/cluster/host-clocks.h"
#include "capture/launch/job.h"
#include "capture/launch/sampler.h"
#include "capture/recorder/clock.h"
#include "capture/recorder/environment.h"
#include "capture/utilization/gpus.h"
#include "capture/utilization/host-sampler.h"
#include "common/cli.h"

#define MIN_PERIOD 0.1 /* CPU time moves in ticks of 10 ms */
#define MAX_PERIOD 86400
#define PSS_PAUSE 1000 /* times what the last reading cost */

static struct {
    char *directory;
    int root;
    double period, dump_period;
    gboolean kill, ignored, shared, usher;
} flags = {.period = 0.5, .dump_period = 1};

static const GOptionEntry options[] = {
    {"rlscope-directory", 'o', 0, G_OPTION_ARG_FILENAME, &flags.directory,
     "Write into DIR, usually a run's folder", "DIR"},
    {"rlscope-root-pid", 'p', 0, G_OPTION_ARG_INT, &flags.root, "Follow this process and its descendants",
     "PID"},
    {"rlscope-util-sample-frequency-sec", 0, 0, G_OPTION_ARG_DOUBLE, &flags.period,
     "Sample every S seconds (default: 0.5; at least 0.1)", "S"},
    {"rlscope-util-dump-frequency-sec", 0, 0, G_OPTION_ARG_DOUBLE, &flags.dump_period,
     "Write every S seconds (default: 1)", "S"},
    {"skip-smi-check", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &flags.ignored},
    {"kill", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &flags.kill},
    {&RLS_SHARED_FLAG[2], 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &flags.shared},
    {&RLS_USHER_FLAG[2], 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &flags.usher},
    {NULL},
};

static const RlsCommand cli = {
    .name = "rls-util-sampler",
    .arguments = "[[--] COMMAND [ARGUMENT...]]",
    .summary =
        "Samples the CPU and memory use of a process and its descendants, and the load, memory and power\n"
        "of NVIDIA GPUs, until that process ends. rls-prof starts it by itself.",
    .examples = "Examples:\n"
                "  rls-util-sampler --rlscope-directory out -- python train.py\n"
                "  rls-util-sampler --rlscope-directory out --rlscope-root-pid 4711\n",
    .options = options,
    .runs_command = TRUE,
};

typedef struct {
    RlsTree *tree;
    RlsLog *log;
    RlsShare *share; /* NULL unless it samples for several tasks */
    RlsLimits limits;
    double sampled, pss_due;
} Host;

static double read_seconds(clockid_t clock)
{
    return (double)rls_clock_read(clock) / RLS_CLOCK_SECOND;
}

static double read_pss(Host *host)
{
    if (host->sampled < host->pss_due)
        return NAN;
    double before = read_seconds(CLOCK_THREAD_CPUTIME_ID);
    gint64 bytes = rls_tree_read_pss(host->tree);
    host->pss_due = host->sampled + PSS_PAUSE * (read_seconds(CLOCK_THREAD_CPUTIME_ID) - before);
    return bytes > 0 ? (double)bytes : NAN;
}

/* Returns a root that is alive, or 0. */
static pid_t sample_host(Host *host)
{
    if (host->share)
        rls_share_admit(host->share, host->tree, &host->limits);
    RlsTreeReading tree = rls_tree_read(host->tree);
    double now = read_seconds(CLOCK_MONOTONIC), elapsed = now - host->sampled;
    host->sampled = now;
    /* An ended job has given its memory back and, once its parent has waited for it, its CPU time too. */
    if (elapsed >= MIN_PERIOD / 2 && tree.root_is_visible)
        rls_log_add(host->log,
                    &(RlsReading){"CPU", NULL, host->limits.cores, host->limits.memory_bytes,
                                  fmin(100 * tree.cpu_seconds / elapsed / host->limits.cores, 100),
                                  tree.rss_bytes ? (double)tree.rss_bytes : NAN, read_pss(host), NAN});
    return tree.live_root;
}

static int watch_stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Before Linux 5.3 there is no pidfd, and the root's end is seen at the next sample. */
static void watch_root(struct pollfd *end, pid_t root)
{
    if (end->fd >= 0)
        close(end->fd);
    end->fd = (int)syscall(SYS_pidfd_open, root, 0);
}

static gboolean follow(pid_t root, GError **error)
{
    struct pollfd ends[] = {{watch_stop_signals(), POLLIN}, {-1, POLLIN}};
    g_autoptr(RlsShare) share = flags.shared ? rls_share_claim(flags.directory) : NULL;
    if (flags.shared && !share)
        return TRUE;
    g_autoptr(RlsTree) tree = rls_tree_new(root);
    if (!tree)
        return share || rls_fail(error, "--rlscope-root-pid: there is no process %d", root);
    Host host = {tree, NULL, share, rls_limits_read(&root, 1)};
    if (share && !rls_share_await_window(share, tree, &host.limits, ends))
        return TRUE;
    double dumped = host.sampled = read_seconds(CLOCK_MONOTONIC);
    g_autoptr(RlsLog) log = rls_log_new(flags.directory, error);
    if (!log || !rls_log_flush(log, error))
        return FALSE;
    host.log = log;
    if (share)
        rls_log_set_shift(log, rls_share_get_shift(share));
    g_autoptr(RlsGpus) gpus = rls_gpus_open();
    for (gboolean going = TRUE; going;) {
        watch_root(&ends[1], root);
        double pause = host.sampled + flags.period - read_seconds(CLOCK_MONOTONIC);
        poll(ends, G_N_ELEMENTS(ends), (int)ceil(1000 * fmax(pause, 0)));
        if (share && rls_share_is_past_window(share))
            break;
        root = sample_host(&host);
        going = root && !ends[0].revents;
        if (gpus)
            rls_gpus_sample(gpus, log);
        /* A launcher kills what its tasks leave behind, so a shared sampler keeps nothing back. */
        if (going && !share && host.sampled - dumped < flags.dump_period)
            continue;
        dumped = host.sampled;
        if (!rls_log_flush(log, error))
            return FALSE;
    }
    return TRUE;
}

static void leave_session(G_GNUC_UNUSED gpointer data)
{
    setsid();
}

/* For the recording process that started this one, on a host without rls-prof. */
static int usher(void)
{
    printf("%" G_GINT64_FORMAT "\n", rls_host_clocks_align(flags.directory));
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *root = g_strdup_printf("%d", getppid());
    const char *const words[] = {self, RLS_SHARED_FLAG, "-o", flags.directory, "-p", root, NULL};
    if (self && g_getenv(RLS_ENV_UTILIZATION))
        g_spawn_async(NULL, (char **)words, NULL, G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
                      leave_session, NULL, NULL, NULL);
    return rls_cli_finish(RLS_EXIT_OK);
}

/* This process stands in for the command, as rls-prof does, and a second one samples. */
static int launch(char **argv, char **command)
{
    char period[G_ASCII_DTOSTR_BUF_SIZE], dump_period[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    const char *const words[] = {self ? self : cli.name,
                                 "--rlscope-directory",
                                 flags.directory,
                                 "--rlscope-util-sample-frequency-sec",
                                 g_ascii_dtostr(period, sizeof period, flags.period),
                                 "--rlscope-util-dump-frequency-sec",
                                 g_ascii_dtostr(dump_period, sizeof dump_period, flags.dump_period),
                                 NULL};
    g_autoptr(RlsJobRunner) jobs = rls_job_runner_new(argv);
    RlsJobProcess job = rls_job_runner_start(jobs, command, environ);
    pid_t sampler = rls_sampler_start(words, job.pid);
    rls_job_runner_wait(jobs, &job, RLS_NEVER);
    rls_sampler_stop(sampler);
    RlsOutcome outcome = rls_job_runner_finish(jobs, &job);
    if (outcome.signal)
        rls_die_by(outcome.signal);
    return outcome.exit_status;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_auto(GStrv) command = rls_cli_parse(&cli, argv);
    if (flags.kill) {
        rls_note("--kill has nothing to do: every sampler ends with its job");
        return RLS_EXIT_OK;
    }
    if (!flags.directory || !*flags.directory)
        return rls_complain_usage("say where to write with --rlscope-directory DIR");
    if (flags.usher)
        return usher();
    if (flags.root < 0 || !flags.root == !*command)
        return rls_complain_usage("give either --rlscope-root-pid PID or a command to run");
    if (!(flags.period >= MIN_PERIOD && flags.period <= MAX_PERIOD))
        return rls_complain_usage("--rlscope-util-sample-frequency-sec must be from %g to %d", MIN_PERIOD,
                                  MAX_PERIOD);
    if (!(flags.dump_period >= 0 && flags.dump_period <= MAX_PERIOD))
        return rls_complain_usage("--rlscope-util-dump-frequency-sec must be from 0 to %d", MAX_PERIOD);
    if (*command)
        return launch(argv, command);
    g_autoptr(GError) error = NULL;
    return follow(flags.root, &error) ? RLS_EXIT_OK : rls_complain(error);
}
