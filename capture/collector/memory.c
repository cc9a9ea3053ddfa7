#include "capture/collector/memory.h"

#include <fcntl.h>
#include <unistd.h>

#include "capture/utilization/limits.h"
#include "plot_index/model/vocabulary.h"

#define LIMIT_PAUSE_NS (60 * RLS_CLOCK_SECOND)
/* A study begins at the third rise of this much, and ends when there has been none for a while. */
#define RISE_BYTES (1 << 20)
#define LEAST_RISES 3
#define PATIENCE_NS (60 * RLS_CLOCK_SECOND)
/* It wants frequent looks only while it is young and has no answer. */
#define YOUTH_NS (10 * RLS_CLOCK_SECOND)
#define YOUNG_LOOK_NS (8 * RLS_CLOCK_MILLISECOND)
#define OLD_LOOK_NS (250 * RLS_CLOCK_MILLISECOND)
/* Bursts of readings, over all processes, may take this part of a core, and a few may be saved up. */
#define BURST_NS (20 * RLS_CLOCK_MILLISECOND)
#define BURST_PART 2000
#define SAVED_BURSTS 8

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
    if (self->rises && ns - self->rise_ns > PATIENCE_NS) {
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
        self->study = rls_memory_study_new(now.bytes);
        self->study_start_ns = self->burst_due_ns = ns;
    }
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

    const RlsTraceLabel *operation = NULL;
    self->is_explained = self->study && rls_memory_study_conclude(self->study, now.bytes, ns, &operation);
    Rls__Trace__Growth growth = RLS__TRACE__GROWTH__INIT, *growths = &growth;
    growth.operation = operation ? operation->message.name : RLS_NO_OPERATION;
    growth.bytes = now.bytes - self->bytes;
    Rls__Trace__Memory memory = RLS__TRACE__MEMORY__INIT;
    memory.bytes = self->bytes = now.bytes;
    memory.reserved_bytes = now.reserved_bytes;
    memory.growth = &growths;
    memory.n_growth = self->is_explained && growth.bytes;
    rls_trace_file_add_memory(file, ns, &memory);
    note_rise(self, now, file, ns);
}

/* A burst follows a rise. The older the study, the longer the pauses. */
static gboolean claim_burst(RlsMemoryMeter *self, gint64 ns)
{
    static gint64 paid_until_ns;
    gint64 price_ns = BURST_NS * BURST_PART;
    if (self->is_explained || self->rise_ns < self->burst_due_ns ||
        paid_until_ns + price_ns > ns + SAVED_BURSTS * price_ns)
        return FALSE;
    paid_until_ns = MAX(paid_until_ns, ns) + price_ns;
    self->burst_due_ns = ns + (ns - self->study_start_ns) / 8;
    return TRUE;
}

gint64 rls_memory_meter_look(RlsMemoryMeter *self, pid_t pid, const RlsCollectedRun *run)
{
    int file = self->study ? open_amounts(pid) : -1;
    if (file < 0)
        return G_MAXINT64;
    gint64 ns = rls_collected_run_now(run), end_ns = claim_burst(self, ns) ? ns + BURST_NS : ns;
    for (Amounts now; ns <= end_ns && read_amounts(file, &now);) {
        gint64 before_ns = ns;
        ns = rls_collected_run_now(run);
        rls_memory_study_add_reading(self->study, before_ns, ns, now.bytes);
    }
    close(file);
    return !self->is_explained && ns - self->study_start_ns < YOUTH_NS ? YOUNG_LOOK_NS : OLD_LOOK_NS;
}
