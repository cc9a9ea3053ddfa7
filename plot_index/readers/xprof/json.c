/* The trace-event JSON that TensorFlow 2 and JAX export, and TensorFlow 1's timelines. Both name each process
 * before its events. */
#include "plot_index/readers/trace-event.h"
#include "plot_index/readers/xprof/xprof-private.h"
#include "plot_index/scan/interner.h"
#include "plot_index/scan/scanner.h"

typedef struct {
    const char *name;
    /* In TensorFlow 1, a process is one stream or one executor, and a tid merely a lane to draw in. */
    gboolean old;
    const char *stream;
} Process;

typedef struct {
    const char *name;
    guint line; /* counted from 1, once an event has used it */
} Thread;

typedef struct {
    RlsXprof *trace;
    RlsXprofFile *file;
    RlsInterner process_numbers, thread_numbers, name_numbers;
    GArray *processes, *threads;
    guint names;
    gboolean has_streams, too_large;
} Reading;

static Process *get_process(Reading *self, const RlsRecord *record)
{
    guint number = rls_interner_get(&self->process_numbers, record->pid, (RlsSpan){0}, 0);
    if (number == self->processes->len)
        g_array_append_vals(self->processes, &(Process){"/host:CPU"}, 1);
    return &g_array_index(self->processes, Process, number);
}

static Thread *get_thread(Reading *self, const RlsRecord *record)
{
    guint number = rls_interner_get(&self->thread_numbers, record->pid, record->tid, 0);
    if (number == self->threads->len)
        g_array_set_size(self->threads, number + 1);
    return &g_array_index(self->threads, Thread, number);
}

/* "/gpu:0/stream:12 Compute", "/device:GPU:0/stream:all Compute" or "/job:localhost/.../cpu:0 Compute". */
static void name_old_process(Reading *self, Process *process, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    const char *gpu = strstr(lower, "gpu:"), *stream = strstr(lower, "/stream:");
    *process = (Process){"/host:CPU", TRUE};
    self->file->format = "tf1-timeline";
    if (!gpu || !(stream || strstr(lower, "/memcpy")))
        return;
    process->name = rls_summary_printf(self->file->summary, "/device:GPU:%" G_GINT64_FORMAT,
                                       g_ascii_strtoll(gpu + strlen("gpu:"), NULL, 10));
    process->stream = stream && g_ascii_isdigit(stream[strlen("/stream:")]) ? "Stream #" : "all";
    self->has_streams |= *process->stream == 'S';
}

static void take_metadata(Reading *self, const RlsRecord *record)
{
    gboolean of_thread = rls_span_is(record->name, "thread_name");
    if (!of_thread && !rls_span_is(record->name, "process_name"))
        return;
    g_autofree char *name = rls_trace_event_dup_text(rls_record_get_arg(record, "name"));
    /* A capture of several hosts puts the host before the plane. */
    const char *device = strstr(name, "/device:");
    if (of_thread)
        get_thread(self, record)->name = rls_summary_text(self->file->summary, name);
    else if (g_str_has_suffix(name, " Compute"))
        name_old_process(self, get_process(self, record), name);
    else if (device)
        get_process(self, record)->name = rls_summary_text(self->file->summary, device);
}

static guint get_line(Reading *self, const RlsRecord *record, const Process *process)
{
    Thread *thread = get_thread(self, record);
    if (G_LIKELY(thread->line))
        return thread->line - 1;
    g_autofree char *pid = rls_trace_event_dup_text(record->pid),
                    *tid = rls_trace_event_dup_text(record->tid);
    g_autofree char *lane = g_strdup_printf("lane %s.%s", pid, tid);
    /* "stream:all" and "memcpy" repeat the streams, if the file has those. */
    const char *name = process->stream ? (self->has_streams ? process->stream : "Stream #")
                       : process->old  ? lane
                       : thread->name  ? thread->name
                                       : tid;
    thread->line = rls_xprof_add_line(self->trace, process->name, name) + 1;
    return thread->line - 1;
}

static void read_stats(const RlsRecord *record, RlsXprofEvent *event)
{
    for (guint i = 1; i < RLS_XPROF_N_STATS; i++) {
        const char *key = rls_xprof_stat_names[i];
        RlsSpan value = memmem(record->args.data, record->args.size, key, strlen(key))
                            ? rls_record_get_arg(record, key)
                            : (RlsSpan){0};
        char text[64];
        if (value.data &&
            g_snprintf(text, sizeof text, "%.*s", (int)MIN(value.size, sizeof text), value.data))
            rls_xprof_event_set_stat(event, i, 0, text);
    }
}

static gboolean take_interval(Reading *self, const RlsRecord *record)
{
    RlsEvent times = {0};
    if (!rls_trace_event_read_times(record, self->file->base_ns, self->file->path, self->file->summary,
                                    &times))
        return TRUE;
    const Process *process = get_process(self, record);
    RlsXprofEvent event = {get_line(self, record, process),
                           rls_interner_get(&self->name_numbers, record->name, (RlsSpan){0}, 0), times.start,
                           times.end, .step = RLS_UNKNOWN};
    if (event.name == self->names) {
        g_autofree char *name = rls_trace_event_dup_name(record, self->file->path, self->file->summary);
        self->names = rls_xprof_add_name(self->trace, name) + 1;
    }
    if (!process->old && record->args.data)
        read_stats(record, &event);
    return rls_xprof_add(self->trace, &event);
}

static gboolean take_record(const RlsRecord *record, gpointer data)
{
    Reading *self = data;
    if (rls_span_is(record->ph, "M"))
        take_metadata(self, record);
    else if (rls_span_is(record->ph, "X") && !take_interval(self, record))
        return FALSE;
    else if (rls_span_is(record->ph, "B"))
        rls_summary_add_problem(self->file->summary, self->file->path, NULL, "unknown-category", 1,
                                "TensorFlow and JAX write no B events; not counted");
    self->too_large =
        self->names > RLS_MAX_LABELS || self->threads->len + self->processes->len > RLS_MAX_TRACKS;
    return !self->too_large && !self->file->summary->excess;
}

gboolean rls_xprof_json_read(RlsXprof *trace, RlsXprofFile *file, GError **error)
{
    g_autoptr(RlsSource) source = rls_source_open(file->path, error);
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(Process));
    g_autoptr(GArray) threads = g_array_new(FALSE, TRUE, sizeof(Thread));
    Reading self = {trace, file, {file->summary}, {file->summary}, {file->summary}, processes, threads};
    file->format = "xprof-json";
    gboolean done =
        source && rls_scan_trace(source, file->summary, &(RlsScanHandler){take_record, NULL, &self}, error);
    rls_interner_clear(&self.process_numbers);
    rls_interner_clear(&self.thread_numbers);
    rls_interner_clear(&self.name_numbers);
    if (self.too_large)
        return rls_fail(error, "%s: more than %d event names or %d threads", file->path, RLS_MAX_LABELS,
                        RLS_MAX_TRACKS);
    return done;
}

gboolean rls_xprof_json_recognise(const RlsHead *head)
{
    if (!rls_head_has_key(head, "traceEvents") || !strstr(head->data, "\"process_name\""))
        return FALSE;
    return strstr(head->data, "/host:CPU") || strstr(head->data, "/device:GPU:") ||
           strstr(head->data, "/device:TPU:") ||
           (strstr(head->data, "\"Allocators\"") && strstr(head->data, " Compute\""));
}
