#include "capture/collector/hang-watch.h"

#include <stdio.h>

#include "capture/channel/environment.h"
#include "capture/collector/thread-states.h"

/* A pause is a hang when it is this many times the longest so far, and over a floor. */
#define FACTOR 5
#define FLOOR_NS (20 * RLS_CLOCK_SECOND)
/* The floor is this many times higher for a job that is at other work, or has made under LEAST_STEPS. */
#define BUSY_FLOORS 30
#define LEAST_STEPS 2
#define CHECKS_IN_FLOOR 10
/* A longer time between two ticks means that the collector was stopped or frozen, most likely with the job.
 */
#define MAX_TICK_NS (2 * RLS_CLOCK_SECOND)

/* Between two checks, a thread that spins is seen in fewer stacks than this, and one that works in more. */
#define BUSY_STACKS 12
#define BUSY_CORES 0.25
#define BUSY_BYTES_PER_SECOND 1e5
#define BUSY_SHARE 0.3

/* Of the processes that report progress. */
typedef struct {
    const RlsStepRate *latest; /* NULL if there is none */
    guint64 changes;
    gboolean have_finished, are_unfinished; /* all, by their totals; any */
} Reporters;

static gint64 get_floor_ns(void)
{
    gint64 ns = rls_environment_get_ns("RLS_TEST_HANG_FLOOR_NS");
    return ns > 0 ? ns : FLOOR_NS;
}

static const RlsLiveProcess *get_process(const GArray *processes, guint index)
{
    return &g_array_index(processes, RlsLiveProcess, index);
}

static Reporters find_reporters(const GArray *processes)
{
    Reporters reporters = {.have_finished = TRUE};
    for (guint i = 0; i < processes->len; i++) {
        const RlsStepRate *rate = &get_process(processes, i)->file->rate;
        if (!rate->last.ns)
            continue;
        if (!reporters.latest || rate->last.ns > reporters.latest->last.ns)
            reporters.latest = rate;
        reporters.changes = MAX(reporters.changes, rate->changes);
        reporters.have_finished &= rate->total_steps && rate->last.steps >= rate->total_steps;
        reporters.are_unfinished |= rate->last.steps < rate->total_steps;
    }
    return reporters;
}

static gboolean are_reporters_stopped(const GArray *processes)
{
    for (guint i = 0; i < processes->len; i++)
        if (get_process(processes, i)->file->rate.last.ns &&
            !rls_live_process_is_stopped(get_process(processes, i)))
            return FALSE;
    return TRUE;
}

static void write_frames(const RlsHangWatch *self, const GArray *processes, gint64 now_ns, gboolean is_over)
{
    for (guint i = 0; i < processes->len; i++) {
        const RlsLiveProcess *process = get_process(processes, i);
        RlsStackTable *stacks = rls_stack_table_new();
        g_autoptr(GPtrArray) threads = is_over ? g_ptr_array_new() : rls_thread_states_read(process, stacks);
        Rls__Trace__Hang hang = self->hang;
        hang.is_over = is_over;
        hang.reports_progress = process->file->rate.last.ns != 0;
        hang.stacks = rls_stack_table_take_news(stacks);
        hang.n_threads = threads->len;
        hang.threads = (Rls__Trace__ThreadState **)threads->pdata;
        rls_trace_file_add_hang(process->file, MIN(now_ns, process->drained_ns), &hang);
        rls_stack_table_free(stacks);
    }
}

static gboolean withdraw(RlsHangWatch *self, const GArray *processes, gint64 now_ns)
{
    if (!self->hang.since_ns)
        return FALSE;
    write_frames(self, processes, now_ns, TRUE);
    self->hang.since_ns = self->kept_pause_ns = 0;
    return TRUE;
}

static gint64 count_moved_bytes(pid_t pid)
{
    char text[256];
    gint64 read, written;
    return pid && rls_procfs_read(pid, "io", text, sizeof text) &&
                   sscanf(text, "rchar: %" G_GINT64_FORMAT " wchar: %" G_GINT64_FORMAT, &read, &written) == 2
               ? read + written
               : 0;
}

/* Mode off has no spans, and only the modes with stacks can tell spinning from work. */
static void check_other_work(RlsHangWatch *self, const GArray *processes, gint64 now_ns, double host_cores)
{
    gboolean is_busy = FALSE, has_begun = FALSE;
    gint64 bytes = 0, since_ns = self->checked_ns;
    for (guint i = 0; i < processes->len; i++) {
        const RlsLiveProcess *process = get_process(processes, i);
        RlsRecent *recent = process->file->recent;
        RlsMode mode = process->naming->greeting->mode;
        double cores = rls_recent_get_cores(recent, since_ns);
        has_begun |= (mode == RLS_MODE_OFF ? process->file->milestones.last_operation_ns
                                           : rls_recent_get_last_beginning(recent)) > since_ns;
        is_busy |= mode == RLS_MODE_SAMPLE ? rls_recent_count_stacks(recent, since_ns) >= BUSY_STACKS
                                           : cores >= BUSY_CORES;
        host_cores -= 1.1 * MAX(cores, 0); /* what is left is of other programs, such as a compiler */
        bytes += count_moved_bytes(process->pid);
    }
    double seconds = (double)(now_ns - since_ns) / RLS_CLOCK_SECOND;
    is_busy |= host_cores >= BUSY_CORES || (self->checked_bytes && (double)(bytes - self->checked_bytes) >
                                                                       BUSY_BYTES_PER_SECOND * seconds);
    self->busy_share += (is_busy - self->busy_share) / 5;
    self->busy_since_ns += is_busy || has_begun ? now_ns - since_ns : 0;
    self->calm_ns = has_begun ? 0 : self->calm_ns;
    self->checked_bytes = bytes;
    self->checked_ns = now_ns;
}

/* The stacks are kept again whenever the pause has doubled. A job that has gone back to other work for good
 * did not hang, but the little that it does while it is being ended changes nothing. */
static gboolean judge(RlsHangWatch *self, const GArray *processes, gint64 now_ns, Reporters reporters)
{
    gint64 floor_ns = get_floor_ns();
    gboolean is_very_long = self->pause_ns >= MAX(BUSY_FLOORS * floor_ns, FACTOR * self->longest_ns);
    gboolean stands_still =
        self->calm_ns >= MAX(floor_ns, FACTOR * self->longest_ns) && self->busy_share < BUSY_SHARE;
    gboolean hangs = is_very_long ? stands_still || reporters.are_unfinished
                                  : stands_still && reporters.changes >= LEAST_STEPS;
    if (!hangs)
        return self->busy_since_ns >= floor_ns && withdraw(self, processes, now_ns);
    if (self->pause_ns < 2 * self->kept_pause_ns)
        return FALSE;
    rls__trace__hang__init(&self->hang);
    self->hang.since_ns = reporters.latest->last.ns;
    self->hang.steps = reporters.latest->last.steps;
    self->hang.total_steps = reporters.latest->total_steps;
    self->hang.is_busy = !stands_still;
    self->kept_pause_ns = self->pause_ns;
    self->busy_since_ns = 0;
    write_frames(self, processes, now_ns, FALSE);
    return TRUE;
}

static gboolean follow(RlsHangWatch *self, const GArray *processes, gint64 now_ns,
                       const Rls__Trace__Hang *elsewhere)
{
    if (!elsewhere)
        return withdraw(self, processes, now_ns);
    if (elsewhere->since_ns == self->hang.since_ns)
        return FALSE;
    self->hang = *elsewhere;
    write_frames(self, processes, now_ns, FALSE);
    return TRUE;
}

gboolean rls_hang_watch_look(RlsHangWatch *self, const GArray *processes, gint64 now_ns, double host_cores,
                             const Rls__Trace__Hang *elsewhere)
{
    gint64 tick_ns = CLAMP(now_ns - self->looked_ns, 0, MAX_TICK_NS);
    self->looked_ns = now_ns;
    Reporters reporters = find_reporters(processes);
    /* The others may outlive those that report progress, as a job is being ended. */
    if (!reporters.latest)
        return !rls_hang_watch_sees_progress(self) && follow(self, processes, now_ns, elsewhere);
    if (reporters.latest->last.ns > self->progress_ns) {
        gboolean has_written = withdraw(self, processes, now_ns);
        *self = (RlsHangWatch){.looked_ns = now_ns,
                               .progress_ns = reporters.latest->last.ns,
                               .longest_ns = MAX(self->longest_ns, self->pause_ns),
                               .checked_ns = now_ns};
        return has_written;
    }
    if (reporters.have_finished || are_reporters_stopped(processes))
        return FALSE;
    self->pause_ns += tick_ns;
    self->calm_ns += tick_ns;
    if (now_ns - self->checked_ns < get_floor_ns() / CHECKS_IN_FLOOR)
        return FALSE;
    check_other_work(self, processes, now_ns, host_cores);
    return judge(self, processes, now_ns, reporters);
}
