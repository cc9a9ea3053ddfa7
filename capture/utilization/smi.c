/* nvidia-smi is slow and can hang, so it is asked seldom, and its answer is collected at a later sample. */
#include <glib-unix.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/utilization/gpus-private.h"

#define PERIOD_US (5 * G_USEC_PER_SEC)
#define MIB 1048576.0
#define MAX_ANSWER 65536

/* The name comes last, as it may hold commas. */
#define QUERY "--query-gpu=index,utilization.gpu,memory.used,memory.total,power.draw,uuid,name"
enum {
    INDEX,
    PERCENT,
    USED,
    TOTAL,
    WATTS,
    UUID,
    NAME,
    N_FIELDS
};

typedef struct {
    RlsGpus base;
    char *program;
    GPid pid; /* 0 unless an answer is due */
    int output;
    gint64 next_us;
} Smi;

/* A missing value has many spellings: "[N/A]", "[Not Supported]", "N/A"... */
static double parse_number(const char *text)
{
    return g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : NAN;
}

static void log_line(const char *line, RlsLog *log)
{
    g_auto(GStrv) fields = g_strsplit(line, ", ", N_FIELDS);
    guint64 index = 0;
    if (g_strv_length(fields) < N_FIELDS ||
        !g_ascii_string_to_unsigned(fields[INDEX], 10, 0, G_MAXUINT, &index, NULL))
        return;
    g_autofree char *name = rls_gpu_dup_name(index, *g_strstrip(fields[NAME]) == '[' ? NULL : fields[NAME]);
    rls_log_add(log, &(RlsReading){name, g_str_has_prefix(fields[UUID], "GPU-") ? fields[UUID] : NULL, NAN,
                                   parse_number(fields[TOTAL]) * MIB, parse_number(fields[PERCENT]),
                                   parse_number(fields[USED]) * MIB, NAN, parse_number(fields[WATTS])});
}

void rls_smi_log_answer(const char *answer, RlsLog *log)
{
    g_auto(GStrv) lines = g_strsplit(answer, "\n", -1);
    for (char **line = lines; *line; line++)
        log_line(*line, log);
}

static void collect(Smi *self, RlsLog *log)
{
    g_autofree char *answer = g_malloc0(MAX_ANSWER + 1);
    if (read(self->output, answer, MAX_ANSWER) > 0)
        rls_smi_log_answer(answer, log);
    close(self->output);
    self->pid = 0;
}

static void die_with_parent(G_GNUC_UNUSED gpointer data)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void ask(Smi *self)
{
    char *command[] = {self->program, QUERY, "--format=csv,noheader,nounits", NULL};
    self->next_us = g_get_monotonic_time() + PERIOD_US;
    if (g_spawn_async_with_pipes(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
                                 die_with_parent, NULL, &self->pid, NULL, &self->output, NULL, NULL))
        g_unix_set_fd_nonblocking(self->output, TRUE, NULL);
}

static void sample(RlsGpus *base, RlsLog *log)
{
    Smi *self = (Smi *)base;
    if (self->pid && waitpid(self->pid, NULL, WNOHANG) != 0)
        collect(self, log);
    if (!self->pid && g_get_monotonic_time() >= self->next_us)
        ask(self);
}

static void smi_free(RlsGpus *base)
{
    Smi *self = (Smi *)base;
    if (self->pid) {
        kill(self->pid, SIGKILL);
        close(self->output);
    }
    g_free(self->program);
    g_free(self);
}

RlsGpus *rls_smi_open(void)
{
    char *program = g_find_program_in_path("nvidia-smi");
    if (!program)
        return NULL;
    Smi *self = g_new(Smi, 1);
    *self = (Smi){{sample, smi_free}, program};
    ask(self);
    return &self->base;
}
