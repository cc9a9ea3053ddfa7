/* The traces that rls-collector writes. All those of a run are read together, as a process that returns to a
 * phase, or renames itself, spreads one part over several files. */
#include <string.h>

#include "plot_index/analysis/timeline.h"
#include "plot_index/readers/reader.h"
#include "plot_index/readers/rls/frames.h"
#include "plot_index/readers/rls/segments.h"

#define MAGIC_SIZE 8
#define FOLDERS_BELOW_RUN 4 /* process/P/phase/PH */

typedef struct {
    guint32 number;
    GArray *open;                         /* RlsEvent: the spans that the track's latest frame left open */
    gint64 sampled_from, sampled_until;   /* in the segment being read; 0 before its first samples */
    gint64 annotated_ns, annotated_until; /* only in a process that used a GPU */
} Track;

#define HELPERS_ID G_MAXUINT64                   /* they share one track, unless they make CUDA calls */
#define CALLER_IDS (G_GUINT64_CONSTANT(1) << 56) /* plus the system id */

/* What the timeline calls one of a frame's labels. */
typedef struct {
    guint32 number;
    guint32 parent; /* the link of a task's operation, or 0 */
} Label;

/* One part in the making. Its segments are laid end to end, so the time between them counts as nothing. */
typedef struct {
    RlsTimeline *timeline;
    GHashTable *labels;   /* kind, category and name, as one text, to number */
    GHashTable *tracks;   /* id to Track */
    GArray *frame_labels; /* Label */
    guint32 order;

    GHashTable *threads; /* system id to Track */
    guint callers;       /* threads known only by their CUDA calls */
    Track *driver;       /* the most annotated, or NULL */
    gint64 proxies;      /* events that were made up: see add_proxy() */

    const RlsSegment *segment;
    gint64 shift, outside;
} Builder;

static void track_free(gpointer data)
{
    g_array_unref(((Track *)data)->open);
    g_free(data);
}

static guint32 add_label(RlsTimeline *timeline, const Rls__Trace__Label *source, gboolean sampled)
{
    gboolean named = *source->name != '\0';
    const char *category =
        source->kind == RLS__TRACE__LABEL__KIND__CALL ? rls_category_from_stored(source->category) : NULL;
    guint32 number =
        rls_timeline_add_label(timeline, named ? source->name : source->category, RLS_ROLE_IGNORED, category);
    RlsLabel *label = rls_timeline_get_label(timeline, number);
    if (sampled) {
        label->role = category ? RLS_ROLE_SAMPLE : RLS_ROLE_IGNORED;
        return number;
    }
    switch (source->kind) {
    case RLS__TRACE__LABEL__KIND__TASK_OPERATION:
        label->role = RLS_ROLE_OPERATION;
        label->flags = RLS_LABEL_STATES_PARENT;
        break;
    case RLS__TRACE__LABEL__KIND__OPERATION:
        label->role = RLS_ROLE_OPERATION;
        break;
    case RLS__TRACE__LABEL__KIND__CALL:
        label->role = RLS_ROLE_ACTIVITY;
        label->flags = named ? RLS_LABEL_FUNCTION : 0;
        if (named && g_str_equal(category, RLS_CUDA))
            rls_label_set_api_call(label);
        /* The recorder counts the kernels that it lost. A launch may rightly lack one: it was captured into a
         * graph, or its kernel ran in the next phase. */
        label->flags &= ~RLS_LABEL_LAUNCH;
        break;
    case RLS__TRACE__LABEL__KIND__KERNEL:
        rls_label_set_gpu_work(label, RLS_ROLE_KERNEL);
        break;
    case RLS__TRACE__LABEL__KIND__MEMCPY:
        rls_label_set_gpu_work(label, RLS_ROLE_MEMCPY);
        break;
    case RLS__TRACE__LABEL__KIND__MEMSET:
        rls_label_set_gpu_work(label, RLS_ROLE_MEMSET);
        break;
    default:
        break;
    }
    return number;
}

static guint32 find_label(Builder *self, const Rls__Trace__Label *source, gboolean sampled)
{
    g_autofree char *key = g_strdup_printf("%d %d %zu %s%s", sampled, source->kind, strlen(source->category),
                                           source->category, source->name);
    gpointer found;
    if (g_hash_table_lookup_extended(self->labels, key, NULL, &found))
        return GPOINTER_TO_UINT(found);
    guint32 number = add_label(self->timeline, source, sampled);
    g_hash_table_insert(self->labels, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    return number;
}

static guint32 find_category(Builder *self, const char *category, gboolean sampled)
{
    Rls__Trace__Label label = RLS__TRACE__LABEL__INIT;
    label.kind = RLS__TRACE__LABEL__KIND__CALL;
    label.category = (char *)category;
    return find_label(self, &label, sampled);
}

static const Label *find_labels(Builder *self, const Rls__Trace__Events *events, gboolean sampled)
{
    g_array_set_size(self->frame_labels, events->n_labels);
    Label *labels = (Label *)self->frame_labels->data;
    for (gsize i = 0; i < events->n_labels; i++) {
        const Rls__Trace__Label *source = events->labels[i];
        labels[i] = (Label){find_label(self, source, sampled)};
        if (source->kind != RLS__TRACE__LABEL__KIND__TASK_OPERATION)
            continue;
        Rls__Trace__Label parent = RLS__TRACE__LABEL__INIT;
        parent.name = source->category;
        labels[i].parent = *parent.name ? 1 + find_label(self, &parent, FALSE) : RLS_NO_PARENT;
    }
    return labels;
}

static char *name_track(Builder *self, const Rls__Trace__Track *source, guint64 id)
{
    if (source->kind == RLS__TRACE__TRACK__KIND__STREAM)
        return g_strdup(source->device);
    if (id >= CALLER_IDS && id != HELPERS_ID)
        return g_strdup_printf("other thread %u", ++self->callers);
    if (id == 0)
        return g_strdup("main");
    if (source->kind == RLS__TRACE__TRACK__KIND__HELPER)
        return g_strdup("other threads");
    return g_strdup_printf(*source->name ? "thread %" G_GUINT64_FORMAT " (%s)" : "thread %" G_GUINT64_FORMAT,
                           source->id, source->name);
}

static guint64 identify_track(const Builder *self, const Rls__Trace__Track *source)
{
    if (source->kind == RLS__TRACE__TRACK__KIND__CALLER)
        return (gint64)source->system_id == self->segment->pid ? 0 : CALLER_IDS + (guint32)source->system_id;
    if (source->kind != RLS__TRACE__TRACK__KIND__HELPER)
        return source->id;
    return rls_late_has_caller(self->segment->late, source->system_id)
               ? CALLER_IDS + (guint32)source->system_id
               : HELPERS_ID;
}

static Track *find_track(Builder *self, const Rls__Trace__Track *source)
{
    guint64 id = identify_track(self, source);
    Track *track = g_hash_table_lookup(self->tracks, &id);
    if (!track) {
        g_autofree char *name = name_track(self, source, id);
        track = g_new(Track, 1);
        *track = (Track){rls_timeline_add_track(self->timeline, name, 0),
                         g_array_new(FALSE, FALSE, sizeof(RlsEvent))};
        g_hash_table_insert(self->tracks, g_memdup2(&id, sizeof id), track);
    }
    /* A track passes from a thread that has ended to a later one. */
    if (source->kind == RLS__TRACE__TRACK__KIND__THREAD)
        g_hash_table_insert(self->threads, GUINT_TO_POINTER(source->system_id), track);
    return track;
}

static inline void add_event(Builder *self, RlsEvent event)
{
    const RlsSegment *segment = self->segment;
    if (event.start < segment->start_ns && event.end <= segment->start_ns) {
        self->outside += segment->first && event.end < segment->start_ns - RLS_REPORTED_PRECISION_NS;
    } else if (event.start > segment->end_ns || (event.start == segment->end_ns && !segment->last)) {
        self->outside += segment->last;
    } else {
        event.start = MAX(event.start, segment->start_ns) + self->shift;
        event.end = MIN(event.end, segment->end_ns) + self->shift;
        rls_timeline_add(self->timeline, &event);
    }
}

static void add_samples(Builder *self, const Rls__Trace__Events *events, const Rls__Trace__Batch *batch)
{
    /* Of threads that rank alike the first leads, so the main thread's track is made before any other. */
    find_track(self, &(Rls__Trace__Track)RLS__TRACE__TRACK__INIT);
    Track *track = find_track(self, events->track);
    gboolean is_helper = events->track->kind == RLS__TRACE__TRACK__KIND__HELPER;
    if (!is_helper && events->track->id != 0) {
        track->sampled_from = track->sampled_from ? track->sampled_from : batch->start_ns;
        track->sampled_until = batch->end_ns;
    }
    const Label *labels = find_labels(self, events, TRUE);
    const Rls__Trace__Samples *samples = events->samples;
    gint64 outside = self->outside;
    for (gsize i = 0; i < samples->n_label; i++) {
        gint64 time = samples->time_delta_ns[i], weight = (gint64)samples->weight_ns[i];
        gboolean is_wait = g_str_equal(events->labels[samples->label[i]]->category, RLS_BLOCKED);
        if (is_wait || time >= self->segment->start_ns)
            add_event(self,
                      (RlsEvent){time, is_helper ? time : time + weight, labels[samples->label[i]].number,
                                 track->number, is_wait ? 0 : MIN(weight, G_MAXUINT32), self->order++});
    }
    self->outside = outside;
}

/* Before it starts and after it ends a thread is off the CPU, so the others' samples count even if it leads.
 */
static void add_absence(Builder *self, Track *track)
{
    guint32 label = find_category(self, RLS_BLOCKED, TRUE);
    const RlsSegment *segment = self->segment;
    if (track->sampled_from > segment->start_ns)
        add_event(self, (RlsEvent){segment->start_ns, track->sampled_from, label, track->number});
    if (track->sampled_until < segment->end_ns)
        add_event(self, (RlsEvent){track->sampled_until, segment->end_ns, label, track->number});
    track->sampled_from = 0;
}

/* For a task's operation the sweep reads the link as the number of a label, so it must not come from the
 * file. */
static inline RlsEvent make_span(Builder *self, const Rls__Trace__Spans *spans, gsize i, const Label *labels,
                                 const Track *track)
{
    gint64 start = spans->start_delta_ns[i];
    const Label *label = &labels[spans->label[i]];
    guint32 link = label->parent || !spans->n_correlation ? label->parent : (guint32)spans->correlation[i];
    return (RlsEvent){start,        start + (gint64)spans->duration_ns[i], label->number, track->number, link,
                      self->order++};
}

__attribute__((flatten)) static void add_spans(Builder *self, const Rls__Trace__Events *events)
{
    const Label *labels = find_labels(self, events, FALSE);
    Track *track = find_track(self, events->track);
    g_array_set_size(track->open, 0);

    const Rls__Trace__Spans *spans = events->spans;
    for (gsize i = 0, open = 0; i < spans->n_label; i++) {
        RlsEvent event = make_span(self, spans, i, labels, track);
        if (open < spans->n_open && spans->open[open] == i) {
            g_array_append_val(track->open, event);
            open++;
        } else {
            add_event(self, event);
        }
    }
}

static void weigh_annotations(Builder *self, const Rls__Trace__Events *events)
{
    Track *track = find_track(self, events->track);
    const Rls__Trace__Spans *spans = events->spans;
    for (gsize i = 0; i < spans->n_label; i++) {
        Rls__Trace__Label__Kind kind = events->labels[spans->label[i]]->kind;
        gint64 start = MAX(spans->start_delta_ns[i], MAX(track->annotated_until, self->segment->start_ns));
        gint64 end = MIN(spans->start_delta_ns[i] + (gint64)spans->duration_ns[i], self->segment->end_ns);
        if (end > start &&
            (kind == RLS__TRACE__LABEL__KIND__OPERATION || kind == RLS__TRACE__LABEL__KIND__TASK_OPERATION)) {
            track->annotated_ns += end - start;
            track->annotated_until = end;
        }
    }
    if (track->annotated_ns > (self->driver ? self->driver->annotated_ns : 0))
        self->driver = track;
}

/* A thread without operations, such as PyTorch's autograd engine, works for the thread that has them. An
 * empty call on that one's track, just before the real one, claims the GPU's work for the operation open
 * there. */
static void add_proxy(Builder *self, RlsEvent call, guint32 label)
{
    if (call.start <= self->segment->start_ns || call.start >= self->segment->end_ns)
        return;
    add_event(self, (RlsEvent){call.start - 1, call.start - 1, label, self->driver->number, call.link});
    self->proxies++;
}

static void add_late_spans(const Rls__Trace__Events *events, gpointer data)
{
    Builder *self = data;
    gboolean is_caller = events->track->kind == RLS__TRACE__TRACK__KIND__CALLER;
    Track *track =
        is_caller ? g_hash_table_lookup(self->threads, GUINT_TO_POINTER(events->track->system_id)) : NULL;
    track = track ? track : find_track(self, events->track);
    gboolean needs_proxy = is_caller && self->driver && track->annotated_ns == 0;
    guint32 proxy = needs_proxy ? find_category(self, RLS_CUDA, FALSE) : 0;
    const Label *labels = find_labels(self, events, FALSE);
    const Rls__Trace__Spans *spans = events->spans;
    for (gsize i = 0; i < spans->n_correlation; i++) {
        RlsEvent event = make_span(self, spans, i, labels, track);
        if (needs_proxy)
            add_proxy(self, event, proxy);
        add_event(self, event);
    }
}

static void end_track(gpointer id G_GNUC_UNUSED, gpointer value, gpointer data)
{
    Builder *self = data;
    Track *track = value;
    if (track->sampled_from)
        add_absence(self, track);
    GArray *open = track->open;
    for (guint i = 0; i < open->len; i++) {
        RlsEvent event = g_array_index(open, RlsEvent, i);
        event.end = MAX(event.end, self->segment->end_ns);
        add_event(self, event);
    }
    g_array_set_size(open, 0);
}

static gboolean add_segment(Builder *self, RlsSummary *summary, GError **error)
{
    const RlsSegment *segment = self->segment;
    g_autoptr(RlsFrames) frames = rls_frames_open(segment->path, summary, error);
    if (!frames)
        return FALSE;
    self->outside = 0;
    const Rls__Trace__Batch *batch;
    for (gint64 i = 0; i < segment->frames && (batch = rls_frames_next(frames)); i++) {
        /* What was open at a process's death lasts to its end, so the last segment needs the earlier frames
         * too.
         */
        if (batch->late || (batch->end_ns < segment->start_ns && !segment->first && !segment->unfinished) ||
            (batch->start_ns > segment->end_ns && !segment->last))
            continue;
        const Rls__Trace__Events *events = rls_frames_get_events(frames);
        if (events && events->spans)
            add_spans(self, events);
        if (events && events->spans && !rls_late_is_empty(segment->late))
            weigh_annotations(self, events);
        if (events && events->samples)
            add_samples(self, events, batch);
        if (rls_timeline_has_failed(self->timeline))
            break;
    }
    g_hash_table_foreach(self->tracks, end_track, self);
    if (self->outside)
        rls_summary_add_problem(
            summary, segment->path, NULL, "outside-phase", self->outside,
            "events lie outside the time that the process spent in this phase, and were left out; "
            "rlscope_record_event() takes microseconds since the Unix epoch");
    return rls_late_foreach(segment->late, segment->start_ns, segment->end_ns, summary, add_late_spans, self,
                            error);
}

static void builder_clear(Builder *self)
{
    rls_timeline_free(self->timeline);
    g_hash_table_unref(self->labels);
    g_hash_table_unref(self->tracks);
    g_hash_table_unref(self->threads);
    g_array_unref(self->frame_labels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Builder, builder_clear)

/* Adds what the segment states of itself. */
static void add_totals(RlsPart *part, const RlsSegment *segment)
{
    if (segment->loop_ns)
        part->loop_ns = rls_add_times(MAX(part->loop_ns, 0), segment->loop_ns);
    if (segment->cpu_ns)
        part->cpu_ns = rls_add_times(MAX(part->cpu_ns, 0), segment->cpu_ns);
    if (!segment->progress_steps)
        return;
    part->progress_ns = rls_add_times(MAX(part->progress_ns, 0), segment->progress_ns);
    part->steps = part->progress_steps = rls_add_times(MAX(part->progress_steps, 0), segment->progress_steps);
    if (segment->total_steps)
        part->total_steps = MAX(segment->total_steps, part->progress_steps);
}

static gboolean read_part(const RlsUnit *unit, const RlsSegment *segments, guint count, GError **error)
{
    g_auto(Builder) builder = {
        .timeline = rls_timeline_new(unit->summary, unit->paths[0], unit->memory),
        .labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .tracks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, track_free),
        .threads = g_hash_table_new(NULL, NULL),
        .frame_labels = g_array_new(FALSE, FALSE, sizeof(Label)),
    };
    RlsPart *part =
        rls_summary_add_part(unit->summary, segments->path, "rls", RLS_GRADE_RAW, RLS_GROUP_FOLDER);
    part->machine = segments->machine;
    part->process = segments->process;
    part->phase = segments->phase;
    part->title = segments[count - 1].title; /* exec() changes it */
    part->parent = segments->parent;
    part->pid = segments->pid;
    part->rank = segments->rank;
    part->start_ns = part->end_ns = segments->start_ns;
    gint64 real_end_ns = 0;
    for (const RlsSegment *segment = segments; segment < segments + count; segment++) {
        if (segment->end_ns - segment->start_ns > RLS_TIME_LIMIT - part->end_ns)
            return rls_fail(error, "%s: its times span centuries, so it is damaged", segment->path);
        builder.segment = segment;
        builder.shift = part->end_ns - segment->start_ns;
        part->end_ns = segment->end_ns + builder.shift;
        real_end_ns = MAX(real_end_ns, segment->end_ns);
        add_totals(part, segment);
        if (!add_segment(&builder, unit->summary, error))
            return FALSE;
    }
    rls_timeline_add_part(builder.timeline, 0, part);
    if (!rls_timeline_summarise(builder.timeline, error))
        return FALSE;
    part->end_ns = real_end_ns;
    part->events -= MIN(builder.proxies, MAX(part->events, 0));
    return TRUE;
}

static int compare_parts(const RlsSegment *a, const RlsSegment *b)
{
    int order = strcmp(a->machine, b->machine);
    order = order ? order : strcmp(a->process, b->process);
    return order ? order : strcmp(a->phase, b->phase);
}

static int compare_segments(gconstpointer first, gconstpointer second)
{
    const RlsSegment *a = first, *b = second;
    int order = compare_parts(a, b);
    return order ? order : (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

/* Processes that named themselves often run one script, and it is their names that tell them apart. */
static void drop_shared_titles(RlsSegment *segments, guint count)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    gboolean has_several = FALSE;
    for (guint i = 0; i < count; i++) {
        has_several |= segments[i].process != segments[0].process;
        if (segments[i].named_itself)
            g_hash_table_add(named, (gpointer)segments[i].process);
    }
    for (guint i = 0; has_several && i < count; i++)
        if (g_hash_table_contains(named, segments[i].process))
            segments[i].title = NULL;
}

static gboolean read_run(const RlsUnit *unit, GError **error)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(RlsSegment));
    g_autoptr(GHashTable) processes = rls_late_new_table();
    for (const char *const *path = unit->paths; *path; path++) {
        g_autoptr(GError) fault = NULL;
        if (!rls_segments_scan(*path, unit->summary, list, processes, &fault))
            rls_summary_reject(unit->summary, *path, fault);
    }
    g_array_sort(list, compare_segments);
    RlsSegment *segments = (RlsSegment *)list->data;
    drop_shared_titles(segments, list->len);
    for (guint first = 0, next = 0; first < list->len; first = next) {
        while (next < list->len && compare_parts(&segments[first], &segments[next]) == 0)
            next++;
        if (!read_part(unit, &segments[first], next - first, error))
            return FALSE;
    }
    return TRUE;
}

/* A process that dies at once, or finds the disk full, leaves a file too short to hold the magic number. */
static gboolean recognise(const RlsHead *head)
{
    return rls_frames_match_magic(head->data, head->size) &&
           (head->size >= MAGIC_SIZE || g_str_has_suffix(head->name, ".rls"));
}

static char *dup_folder(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, G_DIR_SEPARATOR_S, -1);
    guint count = g_strv_length(names);
    if (count <= FOLDERS_BELOW_RUN + 1 || !g_str_equal(names[count - 5], "process") ||
        !g_str_equal(names[count - 3], "phase"))
        return g_path_get_dirname(path);
    char *folder = g_path_get_dirname(path);
    for (int i = 0; i < FOLDERS_BELOW_RUN; i++)
        *strrchr(folder, G_DIR_SEPARATOR) = '\0';
    return folder;
}

const RlsReader rls_trace_reader = {"rls", recognise, dup_folder, read_run};
