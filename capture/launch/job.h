/* Runs commands as if rls-prof were not there: same streams, same signals, same status. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* As in a shell. */
#define RLS_EXIT_CANNOT_RUN 126
#define RLS_EXIT_NOT_FOUND 127

#define RLS_NEVER G_MAXINT64

typedef struct RlsJobRunner RlsJobRunner;

typedef struct {
    gint64 start_ns; /* since the Unix epoch */
    gint64 wall_ns;
    int exit_status; /* 128 + signal, if there is one */
    int signal;      /* that ended the command, or 0 */
} RlsOutcome;

typedef struct {
    pid_t pid;       /* negative if it could not be started */
    gint64 began_ns; /* on CLOCK_MONOTONIC */
    RlsOutcome outcome;
} RlsJobProcess;

/* From here on signals are held, to be passed to the command. argv is that of main(). */
RlsJobRunner *rls_job_runner_new(char **argv);
void rls_job_runner_free(RlsJobRunner *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsJobRunner, rls_job_runner_free)

/* A command that cannot be started gets a message and status 126 or 127, as in a shell. */
RlsJobProcess rls_job_runner_start(RlsJobRunner *self, char **command, char **environment);
/* Passes signals on until the command ends, which gives TRUE, or until that time since the Unix epoch. An
 * ended command stays in /proc until rls_job_runner_finish(). */
gboolean rls_job_runner_wait(RlsJobRunner *self, RlsJobProcess *job, gint64 until_ns);
/* Waits for the command, but not for its children. */
RlsOutcome rls_job_runner_finish(RlsJobRunner *self, RlsJobProcess *job);

/* Runs one of our own commands, whose standard output goes to standard error, and tells whether it succeeded.
 * With captured, what it writes to that one stream is put there instead. */
gboolean rls_job_runner_run_tool(RlsJobRunner *self, const char *const *command, int stream, char **captured);
/* As fork(). The child may go on to run tools. */
pid_t rls_job_runner_fork(RlsJobRunner *self);

/* The signal by which someone has asked rls-prof to stop, or 0. */
int rls_job_runner_get_interruption(RlsJobRunner *self);
/* Ends this process by the signal, so that a calling shell sees what it would have seen of the command. */
void rls_die_by(int signal_number);
