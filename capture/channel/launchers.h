/* How launchers tell a process its place in a job. The recorder names ranks by it, and rls-prof finds the
 * other ranks. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *rank, *size; /* variables */
    const char *sign;        /* a variable without which the two are passed over, or NULL */
    const char *job[4];      /* variables that are the same in all tasks of one launch */
    bool tells_launches;     /* the first of those, if set, is new with every launch */
} RlsLauncher;

/* The innermost come first: torchrun runs under mpirun, and that under Slurm. A batch script has SLURM_NTASKS
 * too, but is one task. */
static const RlsLauncher rls_launchers[] = {
    {"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}},
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     NULL,
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
     true},
    {"PMI_RANK", "PMI_SIZE", NULL, {"PMI_JOBID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"}, true},
    {"SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     NULL,
     {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_RESTART_COUNT"},
     true},
    {"RANK", "WORLD_SIZE", NULL, {"MASTER_ADDR", "MASTER_PORT"}},
};

/* -1 unless the text, which may be NULL, is a whole number. */
static inline int rls_parse_count(const char *text)
{
    char *end = NULL;
    long number = text && *text ? strtol(text, &end, 10) : -1;
    return number < 0 || number > INT_MAX || *end ? -1 : (int)number;
}

/* Whether this process was started from an interactive shell of Slurm's, which has the variables of task 0
 * although no other task runs what is typed there.
 *
 * The shell of salloc is a special step, with an id beyond those of srun. That of `srun --pty` has
 * SLURM_PTY_PORT, but so have `srun --pty PROGRAM` and every step that is started from the shell. Slurm makes
 * only the task with the terminal a session leader, and only an interactive shell moves its commands out of
 * the task's process group. In a container with its own pids, that group is 0 and the task cannot be seen. */
static inline bool rls_is_in_slurm_shell(void)
{
    const char *step = getenv("SLURM_STEP_ID");
    if (step && rls_parse_count(step) < 0)
        return true;
    if (!getenv("SLURM_PTY_PORT") || rls_parse_count(getenv("SLURM_PROCID")) != 0)
        return false;
    pid_t task = rls_parse_count(getenv("SLURM_TASK_PID")), group = getpgrp();
    pid_t session = task > 0 ? getsid(task) : -1;
    return group != task && group != 0 && (session == task || session < 0);
}

/* Whether the launcher's variables come from srun. With --mpi=pmi2 it sets those of MPICH too, whose own
 * mpiexec adds MPI_LOCALNRANKS. */
static inline bool rls_launcher_is_slurm(const RlsLauncher *self)
{
    return strcmp(self->rank, "SLURM_PROCID") == 0 ||
           (strcmp(self->rank, "PMI_RANK") == 0 && !getenv("MPI_LOCALNRANKS"));
}

/* The launcher that started this process as one of several tasks, or NULL. */
static inline const RlsLauncher *rls_launcher_find(int *rank, int *size)
{
    for (size_t i = 0; i < sizeof rls_launchers / sizeof *rls_launchers; i++) {
        const RlsLauncher *launcher = &rls_launchers[i];
        *rank = rls_parse_count(getenv(launcher->rank));
        *size = rls_parse_count(getenv(launcher->size));
        if (*size > 1 && *rank >= 0 && *rank < *size && (!launcher->sign || getenv(launcher->sign)) &&
            !(rls_launcher_is_slurm(launcher) && rls_is_in_slurm_shell()))
            return launcher;
    }
    return NULL;
}

/* Whether the word is the program, or the Python module, of torchrun. */
static inline bool rls_is_torchrun(const char *word)
{
    const char *slash = strrchr(word, '/');
    return strcmp(slash ? slash + 1 : word, "torchrun") == 0 || strcmp(word, "torch.distributed.run") == 0 ||
           strcmp(word, "torch.distributed.launch") == 0;
}
