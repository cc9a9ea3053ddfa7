#include "capture/collector/memory.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "capture/channel/procfs.h"
#include "capture/utilization/limits.h"
#include "plot_index/model/vocabulary.h"

#define LIMIT_PAUSE_NS (60 * RLS_CLOCK_SECOND)
/* A study begins at the third rise of this much, and ends when there has been none for a while. */
#define RISE_BYTES (1 << 20)
#define LEAST_RISES 3
#define QUIET_NS (60 * RLS_CLOCK_SECOND)
/* It wants frequent looks only while it is young and has no answer. */
#define YOUTH_NS (10 * RLS_CLOCK_SECOND)
#define YOUNG_LOOK_NS (8 * RLS_CLOCK_MILLISECOND)
#define OLD_LOOK_NS (250 * RLS_CLOCK_MILLISECOND)
/* Bursts of readings, over all processes, may take this part of a core, and a few may be saved up. */
#define BURST_NS (20 * RLS_CLOCK_MILLISECOND)
#define BURST_PART 2000
#define SAVED_BURSTS 10
#define BURST_PAUSE_NS (100 * RLS_CLOCK_MILLISECOND)
#define PATIENCE_WORDS 64 /* of the ring */
#define LEAST_PATIENCE_NS RLS_CLOCK_MILLISECOND

typedef struct {
    gint64 bytes, reserved_bytes;
} Amounts;

static int open_amounts(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The resident pages that no file backs, and the private writable ones, whether they are resident or not. */
static gboolean read_amounts(int file, Amounts *amounts)
{
    enum {
        RESIDENT = 1,
        SHARED,
        DATA = 5
    };
    char text[160], *next = text;
    gssize size = pread(file, text, sizeof text - 1, 0);
    text[MAX(size, 0)] = '\0';
    gint64 pages[DATA + 1];
    for (int i = 0; i <= DATA; i++)
        pages[i] = g_ascii_strtoll(next, &next, 10);
    *amounts = (Amounts){(pages[RESIDENT] - pages[SHARED]) * getpagesize(), pages[DATA] * getpagesize()};
    return amounts->bytes > 0;
}

void rls_memory_meter_clear(RlsMemoryMeter *self)
{
    g_clear_pointer(&self->study, rls_memory_study_free);
}

/* Start-up does not count, and neither does the filling of a buffer, which reserves nothing new. */
static void note_rise(RlsMemoryMeter *self, Amounts now, const RlsTraceFile *file, gint64 ns)
{
    gboolean has_begun = file->milestones.first_operation_ns && ns >= file->run->window_start_ns;
    if (self->rises && ns - self->rise_ns > QUIET_NS) {
        rls_memory_meter_clear(self);
        self->rises = 0;
    }
    if (has_begun && (now.bytes < self->high_bytes + RISE_BYTES ||
                      now.reserved_bytes < self->high_reserved_bytes + RISE_BYTES))
        return;
    self->high_bytes = now.bytes;
    self->high_reserved_bytes = now.reserved_bytes;
    self->rise_ns = ns;
    self->rises += has_begun;
    if (self->rises >= LEAST_RISES && !self->study) {
        self->study = rls_memory_study_new();
        self->study_start_bytes = now.bytes;
        self->culprit = NULL;
        self->credited_bytes = 0;
        self->study_start_ns = self->burst_due_ns = ns;
    }
}

static void add_growth(Rls__Trace__Memory *memory, const char *operation, gint64 bytes)
{
    memory->growth[memory->n_growth]->operation = (char *)operation;
    memory->growth[memory->n_growth]->bytes = bytes;
    memory->n_growth += bytes != 0;
}

/* The operation that explains the study's growth has all of it, and gives it back if later evidence
 * disagrees. */
static void credit_growth(RlsMemoryMeter *self, gint64 ns, Rls__Trace__Memory *memory)
{
    gint64 bytes = self->high_bytes - self->study_start_bytes;
    const RlsTraceLabel *label = NULL;
    const char *operation = NULL;
    if (rls_memory_study_conclude(self->study, bytes, ns, &label))
        operation = label ? label->message.name : RLS_NO_OPERATION;
    if (self->culprit && g_strcmp0(operation, self->culprit) != 0) {
        add_growth(memory, self->culprit, -self->credited_bytes);
        self->credited_bytes = 0;
    }
    self->culprit = operation;
    if (!operation)
        return;
    add_growth(memory, operation, bytes - self->credited_bytes);
    self->credited_bytes = bytes;
}

void rls_memory_meter_write(RlsMemoryMeter *self, pid_t pid, RlsTraceFile *file, gint64 ns)
{
    int amounts_file = pid ? open_amounts(pid) : -1;
    if (amounts_file < 0)
        return;
    Amounts now;
    gboolean is_read = read_amounts(amounts_file, &now);
    close(amounts_file);
    if (!is_read)
        return;
    if (!self->limit_read_ns || ns - self->limit_read_ns > LIMIT_PAUSE_NS) {
        self->limit_bytes = (gint64)rls_limits_read(&pid, 1).memory_bytes;
        self->limit_read_ns = ns;
    }
    file->memory_limit_bytes = self->limit_bytes;
    note_rise(self, now, file, ns);

    Rls__Trace__Growth growth[2] = {RLS__TRACE__GROWTH__INIT, RLS__TRACE__GROWTH__INIT},
                       *list[] = {growth, growth + 1};
    Rls__Trace__Memory memory = RLS__TRACE__MEMORY__INIT;
    memory.bytes = now.bytes;
    memory.reserved_bytes = now.reserved_bytes;
    memory.growth = list;
    if (self->study)
        credit_growth(self, ns, &memory);
    rls_trace_file_add_memory(file, ns, &memory);
}

/* Advances ns to the end of the reading. */
static gboolean take_reading(RlsMemoryMeter *self, int file, const RlsCollectedRun *run, gint64 *ns)
{
    Amounts now;
    if (!read_amounts(file, &now))
        return FALSE;
    gint64 before_ns = *ns;
    *ns = rls_collected_run_now(run);
    rls_memory_study_add_reading(self->study, before_ns, *ns, now.bytes);
    return TRUE;
}

/* A thread that shares our core would stand still for the whole burst. */
static void leave_core_of(pid_t pid)
{
    enum {
        PROCESSOR = 39
    };
    char text[1024];
    const char *field = rls_procfs_read(pid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    for (int number = 2; field && number < PROCESSOR; number++)
        field = strchr(field + 1, ' ');
    cpu_set_t allowed, others;
    int core = sched_getcpu();
    if (!field || g_ascii_strtoll(field, NULL, 10) != core ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR(core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

/* A burst is in vain while the thread has no core or is in a long operation, so it is given up if events come
 * far later than they did since the last look. The older the study, the longer the pause after a burst. */
static void read_burst(RlsMemoryMeter *self, pid_t pid, int file, const RlsCollectedRun *run, RlsRing events,
                       gint64 ns)
{
    static gint64 paid_until_ns;
    guint64 head = rls_ring_get_head(events), words = head - self->looked_head;
    gint64 age_ns = ns - self->study_start_ns, pause_ns = ns - self->looked_ns;
    self->looked_head = head;
    self->looked_ns = ns;
    if (!words || self->culprit || ns < self->burst_due_ns ||
        ns - self->rise_ns > MAX(age_ns / 4, 2 * RLS_CLOCK_SECOND) ||
        paid_until_ns - ns > SAVED_BURSTS * BURST_NS * BURST_PART)
        return;
    leave_core_of(pid);
    ns = rls_collected_run_now(run);
    gint64 start_ns = ns;
    double patience_ns = MAX(PATIENCE_WORDS * (double)pause_ns / (double)words, LEAST_PATIENCE_NS);
    for (gint64 event_ns = ns; ns - start_ns < BURST_NS && (double)(ns - event_ns) < patience_ns &&
                               take_reading(self, file, run, &ns);) {
        guint64 before = head;
        head = rls_ring_get_head(events);
        event_ns = head == before ? event_ns : ns;
    }
    gint64 spent_ns = MIN(ns - start_ns, BURST_NS);
    paid_until_ns = MAX(paid_until_ns, ns) + spent_ns * BURST_PART;
    self->burst_due_ns = ns + (BURST_PAUSE_NS + age_ns / 8) / (BURST_NS / MAX(spent_ns, 1));
}

gint64 rls_memory_meter_look(RlsMemoryMeter *self, pid_t pid, const RlsCollectedRun *run, RlsRing events)
{
    int file = self->study ? open_amounts(pid) : -1;
    if (file < 0)
        return G_MAXINT64;
    gint64 ns = rls_collected_run_now(run);
    if (take_reading(self, file, run, &ns))
        read_burst(self, pid, file, run, events, ns);
    close(file);
    return !self->culprit && ns - self->study_start_ns < YOUTH_NS ? YOUNG_LOOK_NS : OLD_LOOK_NS;
}
