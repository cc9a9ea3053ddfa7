#include "capture/launch/job.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/channel/clock.h"
#include "common/message.h"

#define EXIT_SIGNALLED 128
#define PROBE_NAME "rls-signals"

static const int stop_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static const int other_signals[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGURG, SIGXCPU, SIGPWR};

struct RlsJobRunner {
    sigset_t original_mask, awaited, stopping;
    struct sigaction original_child_action;
    int interruption;
    off_t input_start; /* negative unless standard input can be read again */
    pid_t probe_pid;
    int probe_socket;
};

static gboolean take_pending(const sigset_t *signals, int *taken)
{
    int number = sigtimedwait(signals, NULL, &(struct timespec){0});
    if (number > 0)
        *taken = number;
    return number > 0;
}

/* A signal to the whole process group, such as Ctrl-C, has reached the command already, and one to rls-prof
 * alone has not. Nothing in a signal says which it is. So an idle process, the group probe, waits in the
 * group and is asked whether it got the signal too. It takes another name, or a kill by name would look like
 * one to the group. */
G_GNUC_NORETURN static void run_group_probe(int socket, char **argv)
{
    char *last = argv[g_strv_length(argv) - 1];
    strncpy(argv[0], PROBE_NAME, last + strlen(last) - argv[0]);
    prctl(PR_SET_NAME, PROBE_NAME);
    for (int fd = 0; fd < socket; fd++)
        close(fd);
    int number;
    while (read(socket, &number, sizeof number) == sizeof number) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        gboolean got = take_pending(&asked, &number);
        send(socket, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(0);
}

static gboolean reached_group(const RlsJobRunner *self, int number)
{
    gboolean got = FALSE;
    return send(self->probe_socket, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           recv(self->probe_socket, &got, sizeof got, MSG_WAITALL) == sizeof got && got;
}

RlsJobRunner *rls_job_runner_new(char **argv)
{
    RlsJobRunner *self = g_new0(RlsJobRunner, 1);
    sigemptyset(&self->stopping);
    sigemptyset(&self->awaited);
    for (gsize i = 0; i < G_N_ELEMENTS(stop_signals); i++) {
        struct sigaction action;
        sigaction(stop_signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&self->stopping, stop_signals[i]);
        sigaddset(&self->awaited, stop_signals[i]);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(other_signals); i++)
        sigaddset(&self->awaited, other_signals[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&self->awaited, number);
    sigaddset(&self->awaited, SIGCHLD);

    /* Our own failed writes raise these two; held, they cannot take the command's status from us. */
    sigset_t held = self->awaited;
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &held, &self->original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &self->original_child_action);
    self->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);

    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        self->probe_pid = fork();
        if (self->probe_pid == 0)
            run_group_probe(ends[1], argv);
        close(ends[1]);
    }
    self->probe_socket = ends[0];
    return self;
}

void rls_job_runner_free(RlsJobRunner *self)
{
    if (self->probe_socket >= 0)
        close(self->probe_socket);
    if (self->probe_pid > 0)
        waitpid(self->probe_pid, NULL, 0);
    g_free(self);
}

static int complain_of_start(const char *program)
{
    int cause = errno;
    rls_note("error: %s: cannot run: %s", program, g_strerror(cause));
    return cause == ENOENT ? RLS_EXIT_NOT_FOUND : RLS_EXIT_CANNOT_RUN;
}

pid_t rls_job_runner_fork(RlsJobRunner *self)
{
    pid_t pid = fork();
    if (pid == 0) {
        close(self->probe_socket);
        self->probe_socket = self->probe_pid = -1;
    }
    return pid;
}

G_GNUC_NORETURN static void exec_command(const RlsJobRunner *self, char **command, char **environment)
{
    sigaction(SIGCHLD, &self->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &self->original_mask, NULL);
    execvpe(command[0], command, environment);
    _exit(complain_of_start(command[0]));
}

static RlsJobProcess fork_job(const char *program)
{
    RlsJobProcess job = {.outcome.start_ns = rls_clock_read(CLOCK_REALTIME),
                         .began_ns = rls_clock_read(CLOCK_MONOTONIC)};
    job.pid = fork();
    if (job.pid < 0)
        job.outcome.exit_status = complain_of_start(program);
    return job;
}

RlsJobProcess rls_job_runner_start(RlsJobRunner *self, char **command, char **environment)
{
    if (self->input_start >= 0)
        lseek(STDIN_FILENO, self->input_start, SEEK_SET);
    RlsJobProcess job = fork_job(command[0]);
    if (job.pid == 0)
        exec_command(self, command, environment);
    return job;
}

static gboolean has_ended(RlsJobProcess *job)
{
    siginfo_t info = {0};
    if (job->pid < 0 || job->outcome.wall_ns)
        return TRUE;
    if (waitid(P_PID, job->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid)
        return FALSE;
    job->outcome.wall_ns = rls_clock_read(CLOCK_MONOTONIC) - job->began_ns;
    job->outcome.signal = info.si_code == CLD_EXITED ? 0 : info.si_status;
    job->outcome.exit_status = info.si_status + (job->outcome.signal ? EXIT_SIGNALLED : 0);
    return TRUE;
}

gboolean rls_job_runner_wait(RlsJobRunner *self, RlsJobProcess *job, gint64 until_ns)
{
    while (!has_ended(job)) {
        gint64 left_ns = until_ns - rls_clock_read(CLOCK_REALTIME);
        if (left_ns <= 0)
            return FALSE;
        siginfo_t info;
        int number = sigtimedwait(&self->awaited, &info,
                                  &(struct timespec){left_ns / RLS_CLOCK_SECOND, left_ns % RLS_CLOCK_SECOND});
        if (number < 0 || number == SIGCHLD)
            continue;
        if (sigismember(&self->stopping, number))
            self->interruption = number;
        gboolean delivered = reached_group(self, number) && getpgid(job->pid) == getpgrp();
        if (!delivered && info.si_pid != job->pid)
            kill(job->pid, number);
    }
    return TRUE;
}

RlsOutcome rls_job_runner_finish(RlsJobRunner *self, RlsJobProcess *job)
{
    rls_job_runner_wait(self, job, RLS_NEVER);
    if (job->pid > 0)
        waitpid(job->pid, NULL, 0);
    return job->outcome;
}

gboolean rls_job_runner_run_tool(RlsJobRunner *self, const char *const *command, int stream, char **captured)
{
    int memory = captured ? memfd_create("captured", MFD_CLOEXEC) : -1;
    RlsJobProcess job = fork_job(command[0]);
    if (job.pid == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        if (memory >= 0)
            dup2(memory, stream);
        exec_command(self, (char **)command, environ);
    }
    gboolean succeeded = rls_job_runner_finish(self, &job).exit_status == 0;
    if (!captured)
        return succeeded;
    gsize size = MAX(lseek(memory, 0, SEEK_END), 0);
    *captured = g_malloc0(size + 1);
    succeeded &= pread(memory, *captured, size, 0) == (gssize)size;
    close(memory);
    return succeeded;
}

int rls_job_runner_get_interruption(RlsJobRunner *self)
{
    take_pending(&self->stopping, &self->interruption);
    return self->interruption;
}

void rls_die_by(int signal_number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* a core of ours would replace the command's */
    signal(signal_number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
}
