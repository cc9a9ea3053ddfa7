#include "capture/collector/process.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/collector/events.h"
#include "capture/collector/gpu-spans.h"
#include "capture/collector/load.h"
#include "capture/collector/memory.h"
#include "capture/collector/notes.h"
#include "capture/collector/other-threads.h"
#include "capture/collector/waits.h"
#include "common/format.h"

#define CONTROL_HEAD_WORDS RLS_WORDS(offsetof(RlsControlRecord, payload))
#define ALL_LATER_FLUSHES (1U << 30)
#define RENEWAL_NS (60 * RLS_CLOCK_SECOND)
#define PROVIDING_FACTOR 4

typedef struct {
    RlsThreadArea *area;
    RlsEventReader *events;
    RlsReadingReader *readings;
    guint64 provided_events, provided_readings; /* words of the rings that have their pages */
} Thread;

struct RlsCollectedProcess {
    const RlsCollectedRun *run;
    RlsProcessArea *area;
    gsize area_size;
    RlsGreeting greeting; /* a copy, which the job cannot change */
    pid_t pid;            /* 0 if it is in another namespace */
    GArray *threads;      /* Thread */

    gsize defined_words;
    RlsTraceLabels labels;
    RlsCodeMap code;
    RlsSampledThreads sampled;
    RlsOtherThreads *others;
    RlsRemoteStacks *stacks;
    RlsWaitSampler *waits;
    RlsLoadMeter load;
    RlsMemoryMeter memory;

    RlsProcessNaming naming;
    RlsTraceFile *file; /* NULL once the trace has ended */
    RlsNotes notes;
    RlsGpuSpans *gpu_spans;
    gint *error;
    RlsInstant drained;    /* with ns on the run's clock */
    gint64 earlier_cpu_ns; /* of the process before this file, in mode off */
    gint64 renewed_ns;     /* when the stacks were last defined afresh */
    guint32 flush;
    gboolean has_stopped, has_used_gpu;
};

RlsMoment rls_moment_now(void)
{
    return (RlsMoment){rls_clock_now(TRUE), rls_clock_now(FALSE)};
}

/* An area that could shrink would let the job crash the collector. Closes the file. */
static gpointer map_area(int file, gsize least, gsize *size)
{
    if (file < 0)
        return NULL;
    struct stat info;
    int seals = fcntl(file, F_GET_SEALS);
    gboolean is_sound =
        seals >= 0 && seals & F_SEAL_SHRINK && fstat(file, &info) == 0 && (gsize)info.st_size >= least;
    *size = is_sound ? MIN((gsize)info.st_size, *size) : 0;
    gpointer area = is_sound ? mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    return area == MAP_FAILED ? NULL : area;
}

static RlsInstant to_run_time(const RlsCollectedProcess *self, RlsInstant instant)
{
    return (RlsInstant){instant.ticks, CLAMP(instant.ns, 0, G_MAXINT64 / 4) + self->run->epoch_offset_ns};
}

static RlsInstant choose_clock(const RlsCollectedProcess *self, RlsMoment moment)
{
    return to_run_time(self, self->greeting.uses_tsc ? moment.tsc : moment.monotonic);
}

static void copy_greeting(RlsGreeting *copy, const RlsGreeting *original)
{
    *copy = *original;
    copy->names.machine[RLS_MAX_NAME] = copy->names.process[RLS_MAX_NAME] = '\0';
    copy->names.phase[RLS_MAX_NAME] = copy->lineage.parent[RLS_MAX_NAME] = '\0';
    copy->lineage.title[sizeof copy->lineage.title - 1] = '\0';
    copy->mode = CLAMP(copy->mode, RLS_MODE_OFF, RLS_MODE_TRACE);
}

static void show_presence(RlsCollectedProcess *self)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&self->area->presence, &attributes);
    pthread_mutexattr_destroy(&attributes);
    pthread_mutex_lock(&self->area->presence);
    self->area->epoch_offset_ns = self->run->epoch_offset_ns;
    self->area->read_until_ns = MAX(self->greeting.start.ns, 1);
}

static void note_lost_time(RlsCollectedProcess *self)
{
    double lost_ns = (double)self->greeting.start.ns - (double)self->greeting.lost_since_ns;
    g_autofree char *lost = rls_format_duration(MAX(lost_ns, 0) / RLS_CLOCK_SECOND);
    rls_notes_explain(&self->notes, RLS_NOTE_COLLECTOR_DIED,
                      g_strdup_printf("the collector died or could not be reached, and %s of the process are "
                                      "missing before another took "
                                      "over; operations that were open then count twice",
                                      lost));
}

/* A process that is soon killed leaves no later chance to read its maps. */
static void take_first_look(RlsCollectedProcess *self)
{
    RlsDrain drain = {
        .to = self->drained, .pid = self->pid, .process_cpu_ns = rls_process_read_cpu(self->pid)};
    rls_other_threads_drain(self->others, &drain, NULL);
    rls_code_map_refresh(&self->code);
    rls_load_meter_read(&self->load, self->pid, self->drained.ns, &(Rls__Trace__Load)RLS__TRACE__LOAD__INIT,
                        TRUE);
}

RlsCollectedProcess *rls_collected_process_new(const RlsCollectedRun *run, RlsProcessNames *names, pid_t pid,
                                               const int files[3])
{
    RlsCollectedProcess *self = g_new0(RlsCollectedProcess, 1);
    self->run = run;
    self->area_size = sizeof *self->area + RLS_DEFINITION_BYTES;
    self->area = map_area(files[0], sizeof *self->area, &self->area_size);
    rls_code_map_init(&self->code, self->area, pid, files[1], files[2]);
    if (!self->area) {
        rls_code_map_clear(&self->code);
        g_free(self);
        return NULL;
    }
    copy_greeting(&self->greeting, &self->area->greeting);
    self->pid = pid == self->greeting.lineage.id.pid ? pid : 0;
    self->threads = g_array_new(FALSE, FALSE, sizeof(Thread));
    self->gpu_spans = rls_gpu_spans_new(self->greeting.lineage.id.pid);
    self->sampled.threads = g_hash_table_new(NULL, NULL);
    self->others = rls_other_threads_new(&self->sampled);
    self->stacks = rls_remote_stacks_new(&self->code, self->area->freed_code);
    self->waits = rls_wait_sampler_new(&self->code, self->stacks);
    self->error = g_atomic_rc_box_new0(gint);
    self->drained = to_run_time(self, self->greeting.start);
    rls_trace_labels_init(&self->labels);
    rls_process_naming_init(&self->naming, names, &self->greeting);
    if (self->greeting.lost_since_ns)
        note_lost_time(self);
    self->has_stopped = rls_collected_run_is_past_window(run, self->drained.ns);
    if (!self->has_stopped)
        self->file =
            rls_process_naming_open_file(&self->naming, run, self->drained.ns, self->area, self->error);
    show_presence(self);
    if (self->greeting.mode == RLS_MODE_SAMPLE)
        take_first_look(self);
    return self;
}

void rls_collected_process_free(RlsCollectedProcess *self)
{
    for (guint i = 0; i < self->threads->len; i++) {
        Thread *thread = &g_array_index(self->threads, Thread, i);
        rls_event_reader_free(thread->events);
        rls_reading_reader_free(thread->readings);
        munmap(thread->area, sizeof *thread->area);
    }
    g_clear_pointer(&self->file, rls_trace_file_free);
    pthread_mutex_unlock(&self->area->presence);
    munmap(self->area, self->area_size);
    g_array_unref(self->threads);
    rls_gpu_spans_free(self->gpu_spans);
    g_hash_table_unref(self->sampled.threads);
    rls_other_threads_free(self->others);
    rls_wait_sampler_free(self->waits);
    rls_remote_stacks_free(self->stacks);
    rls_load_meter_clear(&self->load);
    rls_memory_meter_clear(&self->memory);
    g_atomic_rc_box_release(self->error);
    rls_trace_labels_clear(&self->labels);
    rls_process_naming_clear(&self->naming);
    rls_code_map_clear(&self->code);
    rls_notes_clear(&self->notes);
    g_free(self);
}

void rls_collected_process_add_thread(RlsCollectedProcess *self, int file)
{
    gsize size = sizeof(RlsThreadArea);
    RlsThreadArea *area = map_area(file, size, &size);
    if (area)
        g_array_append_vals(
            self->threads,
            &(Thread){area, rls_event_reader_new(area), rls_reading_reader_new(area, &self->sampled)}, 1);
}

const RlsGreeting *rls_collected_process_get_greeting(const RlsCollectedProcess *self)
{
    return &self->greeting;
}

/* Splits a payload into count texts. Those that it lacks are empty. Free the result after their last use. */
static char *split_texts(gconstpointer payload, gsize size, const char **texts, gsize count)
{
    char *copy = memcpy(g_malloc0(size + count), payload, size);
    for (gsize i = 0, at = 0; i < count; i++, at += strlen(copy + at) + 1)
        texts[i] = copy + at;
    return copy;
}

static void read_definitions(RlsCollectedProcess *self)
{
    const guint64 *words = self->area->definitions;
    gsize end = MIN(self->area->definition_words, (self->area_size - sizeof *self->area) / sizeof *words);
    for (RlsRecordHead head; self->defined_words < end; self->defined_words += head.words) {
        memcpy(&head, &words[self->defined_words], sizeof head);
        if (head.words < 2 || head.words > end - self->defined_words)
            return;
        const guint64 *payload = &words[self->defined_words + 1];
        const char *texts[2];
        g_autofree char *copy = split_texts(payload, (head.words - 1) * sizeof *words, texts, 2);
        if (head.kind == RLS_DEFINE_LABEL)
            rls_trace_labels_define(&self->labels, head.label,
                                    (RlsLabelText){head.flags, texts[0], texts[1]});
        else if (head.kind == RLS_DEFINE_PATTERN)
            rls_libraries_add_rule(&self->code.libraries, head.label, 0, copy);
        else if (head.kind == RLS_DEFINE_OWNER)
            rls_libraries_add_rule(&self->code.libraries, head.label, *payload, "");
    }
}

/* The thread that has read the process's clock most often tells best when the others worked. */
static void drain_other_threads(RlsCollectedProcess *self, const RlsDrain *drain)
{
    const GArray *points = NULL;
    for (guint i = 0; i < self->threads->len; i++) {
        const GArray *own = rls_reading_reader_get_points(g_array_index(self->threads, Thread, i).readings);
        points = !points || own->len > points->len ? own : points;
    }
    if (points)
        rls_other_threads_drain(self->others, drain, points);
    for (guint i = 0; i < self->threads->len; i++)
        rls_reading_reader_forget_points(g_array_index(self->threads, Thread, i).readings);
    self->area->skips_process_clock = rls_other_threads_are_idle(self->others);
}

static void read_load(RlsCollectedProcess *self, const RlsDrain *drain)
{
    Rls__Trace__Load unwanted = RLS__TRACE__LOAD__INIT;
    if (!drain->is_gone)
        rls_load_meter_read(&self->load, self->pid, drain->to.ns,
                            drain->to.ns < self->run->window_start_ns ? &unwanted : &self->file->load,
                            drain->is_cut);
}

/* Nothing is written before the window, and after an error of the disk any frame may be missing. */
static void renew_stacks(RlsCollectedProcess *self, gint64 ns)
{
    gboolean is_needed = ns <= self->run->window_start_ns ||
                         (g_atomic_int_get(self->error) && ns - self->renewed_ns > RENEWAL_NS);
    self->renewed_ns = is_needed ? ns : self->renewed_ns;
    rls_stack_table_renew(self->file->stacks, is_needed);
    if (is_needed)
        rls_frame_writer_note_loss(self->file->writer);
}

/* The first to touch a page pays for making it, which in a virtual machine can take 100 µs. So the collector
 * stays ahead of the thread, by a multiple of what that has written. */
static void provide_pages(RlsRing ring, guint64 *provided)
{
    const guint64 page = RLS_WORDS(RLS_BLOCK_BYTES), head = MIN(rls_ring_get_head(ring), ring.size);
    for (guint64 end = MIN(PROVIDING_FACTOR * head, ring.size); *provided < end; *provided += page)
        (void)((const volatile uint64_t *)ring.words)[*provided];
}

/* drain needs only its end and what kind of end that is. */
static void drain_threads(RlsCollectedProcess *self, RlsDrain drain, gboolean with_others)
{
    gboolean is_sampled = self->greeting.mode == RLS_MODE_SAMPLE;
    if (drain.to.ns < self->drained.ns || (gint64)(drain.to.ticks - self->drained.ticks) < 0)
        drain.to = self->drained;
    drain.file = self->file;
    drain.labels = &self->labels;
    drain.code = &self->code;
    drain.from = self->drained;
    drain.process = self->naming.process;
    drain.pid = self->pid;
    drain.is_sampled = is_sampled;
    drain.has_gpu = self->has_used_gpu |= self->area->has_gpu_plugin;
    drain.process_cpu_ns = is_sampled && !drain.is_gone ? rls_process_read_cpu(self->pid) : 0;
    for (guint i = 0; i < self->threads->len; i++) {
        Thread *thread = &g_array_index(self->threads, Thread, i);
        drain.study = i == 0 ? self->memory.study : NULL;
        provide_pages(RLS_RING(thread->area->events), &thread->provided_events);
        provide_pages(RLS_RING(thread->area->readings), &thread->provided_readings);
        rls_event_reader_drain(thread->events, &drain);
        if (self->greeting.mode != RLS_MODE_OFF)
            rls_reading_reader_drain(thread->readings, &drain, rls_event_reader_get_track(thread->events));
    }
    if (is_sampled && with_others) {
        drain_other_threads(self, &drain);
        rls_wait_sampler_drain(self->waits, &drain);
        read_load(self, &drain);
    }
    renew_stacks(self, drain.to.ns);
    rls_gpu_spans_write(self->gpu_spans, self->file, &self->labels, drain.to.ns);
    self->drained = drain.to;
}

static void read_standing(RlsCollectedProcess *self, Rls__Trace__Standing *message)
{
    if (self->area->standing.duty || self->area->standing.rank_from_one)
        rls_process_naming_read_standing(&self->naming, &self->area->standing);
    const RlsStanding *standing = &self->naming.standing;
    rls__trace__standing__init(message);
    message->duty = (Rls__Trace__Standing__Duty)standing->duty;
    message->title = *standing->title ? self->naming.title : "";
    message->has_rank = standing->rank_from_one && self->naming.has_rank;
    message->rank = self->naming.rank;
    message->has_trainer = standing->has_trainer != 0;
    message->ready_ns = standing->ready_ns ? to_run_time(self, (RlsInstant){0, standing->ready_ns}).ns : 0;
}

static void write_status(RlsCollectedProcess *self, RlsTraceFile *file, Rls__Trace__End *end)
{
    read_standing(self, &file->standing);
    self->notes.counted[RLS_NOTE_DELETED_TRACES] = rls_run_folder_count_deleted(self->run->folder);
    self->notes.counted[RLS_NOTE_OVER_BUDGET] |= rls_frame_writer_has_given_up(file->writer);
    self->notes.counted[RLS_NOTE_UNSAMPLED_TIME] =
        self->area->notes[RLS_NOTE_LOST_SAMPLES] ? 0 : self->sampled.silent_seconds;
    /* Other modes show when the process works. Without that, only its CPU time tells a launcher from the job.
     */
    gint64 cpu_ns = self->greeting.mode == RLS_MODE_OFF ? rls_process_read_cpu(self->pid) : 0;
    file->milestones.cpu_ns = MAX(cpu_ns - self->earlier_cpu_ns, 0);
    self->earlier_cpu_ns = end ? cpu_ns : self->earlier_cpu_ns;
    rls_notes_write_status(&self->notes, self->area, file, self->drained.ns, end);
}

static void end_trace(RlsCollectedProcess *self, RlsInstant at, Rls__Trace__End *end)
{
    drain_threads(self, (RlsDrain){.to = at, .is_cut = TRUE, .is_gone = end->killed}, TRUE);
    write_status(self, self->file, end);
    g_clear_pointer(&self->file, rls_trace_file_free);
    self->has_stopped = !end->killed;
}

static void rename_part(RlsCollectedProcess *self, RlsInstant at, const char **names)
{
    drain_threads(self, (RlsDrain){.to = at, .is_cut = TRUE}, TRUE);
    if (!rls_process_naming_rename(&self->naming, names[0], names[1], names[2]))
        return;
    RlsTraceFile *before = self->file;
    self->file =
        rls_process_naming_open_file(&self->naming, self->run, self->drained.ns, self->area, self->error);
    rls_frame_writer_follow(self->file->writer, before->writer);
    rls_trace_file_continue_progress(self->file, before);
    self->file->rate = before->rate;
    Rls__Trace__End end = RLS__TRACE__END__INIT;
    end.next_machine = self->naming.machine;
    end.next_process = self->naming.process;
    end.next_phase = self->naming.phase;
    write_status(self, before, &end);
    rls_trace_file_free(before);
}

static void take_control(RlsCollectedProcess *self, const RlsControlRecord *record, RlsInstant at)
{
    gsize size = (record->head.words - CONTROL_HEAD_WORDS) * sizeof *record->payload;
    if (rls_gpu_spans_take(self->gpu_spans, record, size, at.ns - self->run->epoch_offset_ns)) {
        if (rls_gpu_spans_is_full(self->gpu_spans))
            rls_gpu_spans_write(self->gpu_spans, self->file, &self->labels, at.ns);
        return;
    }
    const char *texts[3];
    g_autofree char *first = split_texts(record->payload, size, texts, 3);
    if (record->head.kind == RLS_CONTROL_NAMES) {
        rename_part(self, at, texts);
    } else if (record->head.kind == RLS_CONTROL_METADATA) {
        rls_trace_file_add_metadata(self->file, MAX(at.ns, self->drained.ns), first, texts[1]);
    } else if (record->head.kind == RLS_CONTROL_AWAITED) {
        rls_trace_file_add_awaited(self->file, MAX(at.ns, self->drained.ns), first, texts[1]);
    } else if (record->head.kind == RLS_CONTROL_GPU_EXCUSE) {
        rls_notes_explain(&self->notes, RLS_NOTE_GPU_NOT_RECORDED,
                          g_strconcat("the GPU was not recorded: ", first, NULL));
    } else if (record->head.kind == RLS_CONTROL_UNAPPLIED_RULES) {
        rls_notes_explain(&self->notes, RLS_NOTE_UNAPPLIED_RULES,
                          g_strconcat("some operations or steps may be missing: ", first, NULL));
    } else if (record->head.kind == RLS_CONTROL_STOP) {
        Rls__Trace__End end = RLS__TRACE__END__INIT;
        end.window_closed = rls_collected_run_is_past_window(self->run, at.ns);
        end_trace(self, at, &end);
    }
}

/* Returns the time of the last record that it took, or 0. */
static gint64 read_control(RlsCollectedProcess *self, RlsInstant until)
{
    RlsRing ring = RLS_RING(self->area->control);
    guint64 end = rls_ring_get_head(ring), at = rls_ring_get_tail(ring);
    read_definitions(self);
    rls_code_map_begin_pass(&self->code);
    RlsControlRecord record;
    gint64 last_ns = 0;
    while (at != end && self->file) {
        rls_ring_peek(ring, at, &record, CONTROL_HEAD_WORDS);
        guint words = record.head.words;
        if (words < CONTROL_HEAD_WORDS || words > RLS_WORDS(sizeof record) || words > end - at ||
            end - at > ring.size) {
            at = end;
            break;
        }
        RlsInstant time = to_run_time(self, record.time);
        if (time.ns > until.ns)
            break;
        rls_ring_peek(ring, at + CONTROL_HEAD_WORDS, record.payload, words - CONTROL_HEAD_WORDS);
        at += words;
        take_control(self, &record, time);
        last_ns = time.ns;
    }
    rls_ring_release(ring, at);
    return last_ns;
}

gboolean rls_collected_process_take_flush(RlsCollectedProcess *self)
{
    guint32 before = self->flush;
    self->flush = self->area->flushes_asked;
    return self->flush != before;
}

void rls_collected_process_answer_flush(RlsCollectedProcess *self)
{
    self->area->error = g_atomic_int_get(self->error);
    self->area->flushes_done = self->flush + (self->file ? 0 : ALL_LATER_FLUSHES);
    syscall(SYS_futex, &self->area->flushes_done, FUTEX_WAKE, G_MAXINT, NULL, NULL, 0);
}

/* The instant between two others that has this fraction of the way behind it. */
static RlsInstant interpolate(RlsInstant from, RlsInstant to, double fraction)
{
    fraction = CLAMP(fraction, 0, 1);
    return (RlsInstant){from.ticks + (guint64)(gint64)((double)(gint64)(to.ticks - from.ticks) * fraction),
                        from.ns + (gint64)((double)(to.ns - from.ns) * fraction)};
}

static RlsInstant find_last_sign(const RlsCollectedProcess *self, RlsInstant now, gint64 last_ns)
{
    RlsInstant from = self->drained;
    gint64 elapsed_ticks = (gint64)(now.ticks - from.ticks), last_ticks = 0;
    for (guint i = 0; i < self->threads->len; i++) {
        const Thread *thread = &g_array_index(self->threads, Thread, i);
        guint64 ticks = rls_event_reader_find_last_ticks(thread->events);
        last_ticks = ticks ? MAX(last_ticks, (gint64)(ticks - from.ticks)) : last_ticks;
        last_ns =
            MAX(last_ns, rls_reading_reader_find_last_ns(thread->readings) + self->run->epoch_offset_ns);
    }
    if (elapsed_ticks <= 0 || now.ns <= from.ns)
        return from;
    double elapsed_ns = (double)(now.ns - from.ns);
    double fraction =
        MAX((double)last_ticks / (double)elapsed_ticks, (double)(last_ns - from.ns) / elapsed_ns);
    return interpolate(from, now, fraction + 1000 / elapsed_ns); /* so that rounding loses no event */
}

void rls_collected_process_end(RlsCollectedProcess *self, gboolean has_just_ended)
{
    RlsInstant now = choose_clock(self, rls_moment_now());
    gint64 last_ns = read_control(self, now);
    if (!self->file)
        return;
    self->notes.counted[RLS_NOTE_GPU_CUT_SHORT] = self->area->has_gpu_plugin;
    Rls__Trace__End end = RLS__TRACE__END__INIT;
    end.killed = TRUE;
    end_trace(self, has_just_ended ? now : find_last_sign(self, now, last_ns), &end);
}

/* The file stays open until a GPU plug-in has added what happened in the window. */
static gboolean end_after_window(RlsCollectedProcess *self, RlsInstant now)
{
    if (!rls_collected_run_is_past_window(self->run, now.ns))
        return FALSE;
    gboolean has_plugin = self->area->has_gpu_plugin;
    if (has_plugin && now.ns < self->run->window_end_ns + RLS_GPU_PATIENCE_NS)
        return FALSE;
    self->notes.counted[RLS_NOTE_GPU_STUCK] = has_plugin;
    now = choose_clock(self, rls_moment_now());
    read_control(self, now);
    Rls__Trace__End end = RLS__TRACE__END__INIT;
    end.window_closed = TRUE;
    if (self->file)
        end_trace(self, now, &end);
    return TRUE;
}

void rls_collected_process_drain(RlsCollectedProcess *self, RlsMoment moment, RlsDrainDepth depth)
{
    if (self->file && depth == RLS_DRAIN_TICK && !rls_code_map_is_current(&self->code))
        rls_collected_process_end(self, FALSE);
    RlsInstant now = choose_clock(self, moment);
    read_control(self, now);
    if (!self->file || end_after_window(self, now))
        return;
    drain_threads(self, (RlsDrain){.to = now}, depth > RLS_DRAIN_RINGS);
    if (depth == RLS_DRAIN_TICK)
        rls_memory_meter_write(&self->memory, self->pid, self->file, self->drained.ns);
    if (depth > RLS_DRAIN_RINGS)
        write_status(self, self->file, NULL);
    self->area->read_until_ns = self->drained.ns - self->run->epoch_offset_ns;
    if (depth < RLS_DRAIN_TICK)
        return;
    for (guint i = 0; i < self->threads->len; i++) {
        const Thread *thread = &g_array_index(self->threads, Thread, i);
        rls_reading_reader_pace(thread->readings, rls_event_reader_count_operations(thread->events),
                                now.ns < self->run->window_start_ns);
    }
}

static void list_threads(gconstpointer data, GArray *watched)
{
    const RlsCollectedProcess *self = data;
    for (guint i = 0; i < self->threads->len; i++) {
        const RlsThreadArea *area = g_array_index(self->threads, Thread, i).area;
        RlsWatchedThread thread = {area->thread.tid, area->thread.is_helper != 0, area->track,
                                   area->thread.state};
        memcpy(thread.name, area->thread.name, sizeof thread.name - 1);
        thread.has_moved = area->events.ends.head != area->events.ends.tail;
        if (thread.tid > 0)
            g_array_append_val(watched, thread);
    }
}

RlsLiveProcess rls_collected_process_get_live(RlsCollectedProcess *self)
{
    return (RlsLiveProcess){&self->naming,    self->file,   &self->code, self->pid,
                            self->drained.ns, list_threads, self};
}

static gint64 look_at_waits(RlsCollectedProcess *self)
{
    gint64 ns = rls_collected_run_now(self->run);
    if (!self->file || self->greeting.mode != RLS_MODE_SAMPLE || !self->pid)
        return G_MAXINT64;
    if (ns < self->run->window_start_ns || rls_collected_run_is_past_window(self->run, ns))
        return RLS_SLOW_LOOK_NS;
    self->code.interpreter = self->area->interpreter;
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(RlsWatchedThread));
    list_threads(self, watched);
    rls_other_threads_look(self->others, self->pid, self->stacks, watched);
    return rls_wait_sampler_look(self->waits, watched, self->run->epoch_offset_ns) || !watched->len
               ? RLS_FAST_LOOK_NS
               : RLS_SLOW_LOOK_NS;
}

gint64 rls_collected_process_look(RlsCollectedProcess *self)
{
    gint64 pause_ns = look_at_waits(self);
    if (!self->file || self->greeting.mode == RLS_MODE_OFF || !self->threads->len)
        return pause_ns;
    RlsThreadArea *first = g_array_index(self->threads, Thread, 0).area;
    gint64 wanted_ns = rls_memory_meter_look(&self->memory, self->pid, self->run, RLS_RING(first->events));
    return MIN(pause_ns, wanted_ns);
}

gboolean rls_collected_process_is_recording(const RlsCollectedProcess *self)
{
    return self->file != NULL;
}

gboolean rls_collected_process_has_stopped(const RlsCollectedProcess *self)
{
    return self->has_stopped;
}
