/* The traces that rls-collector writes. All those of a run are read together, as a process that returns to a
 * phase, or renames itself, spreads one part over several files. */
#include <string.h>

#include "plot_index/readers/reader.h"
#include "plot_index/readers/rls/builder-private.h"
#include "plot_index/readers/rls/cpu-load.h"
#include "plot_index/readers/rls/frames.h"

#define MAGIC_SIZE 8
#define FOLDERS_BELOW_RUN 4 /* process/P/phase/PH */

static void track_free(gpointer data)
{
    g_array_unref(((RlsBuilderTrack *)data)->open);
    g_free(data);
}

/* For a task's operation the sweep reads the link as the number of a label, so it must not come from the
 * file. */
static inline RlsEvent make_span(RlsPartBuilder *self, const Rls__Trace__Spans *spans, gsize i,
                                 const RlsFrameLabel *labels, const RlsBuilderTrack *track)
{
    gint64 start = spans->start_delta_ns[i];
    const RlsFrameLabel *label = &labels[spans->label[i]];
    guint32 link = label->parent || !spans->n_correlation ? label->parent : (guint32)spans->correlation[i];
    return (RlsEvent){start,        start + (gint64)spans->duration_ns[i], label->number, track->number, link,
                      self->order++};
}

__attribute__((flatten)) static void add_spans(RlsPartBuilder *self, const Rls__Trace__Events *events)
{
    const RlsFrameLabel *labels = rls_builder_find_labels(self, events, FALSE);
    RlsBuilderTrack *track = rls_builder_find_track(self, events->track);
    g_array_set_size(track->open, 0);

    const Rls__Trace__Spans *spans = events->spans;
    for (gsize i = 0, open = 0; i < spans->n_label; i++) {
        RlsEvent event = make_span(self, spans, i, labels, track);
        if (open < spans->n_open && spans->open[open] == i) {
            g_array_append_val(track->open, event);
            open++;
        } else {
            rls_builder_add_event(self, event);
        }
    }
}

static void weigh_annotations(RlsPartBuilder *self, const Rls__Trace__Events *events)
{
    RlsBuilderTrack *track = rls_builder_find_track(self, events->track);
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
static void add_proxy(RlsPartBuilder *self, RlsEvent call, guint32 label)
{
    if (call.start <= self->segment->start_ns || call.start >= self->segment->end_ns)
        return;
    rls_builder_add_event(self,
                          (RlsEvent){call.start - 1, call.start - 1, label, self->driver->number, call.link});
    self->proxies++;
}

static void add_late_spans(const Rls__Trace__Events *events, gpointer data)
{
    RlsPartBuilder *self = data;
    gboolean is_caller = events->track->kind == RLS__TRACE__TRACK__KIND__CALLER;
    RlsBuilderTrack *track =
        is_caller ? g_hash_table_lookup(self->threads, GUINT_TO_POINTER(events->track->system_id)) : NULL;
    track = track ? track : rls_builder_find_track(self, events->track);
    gboolean needs_proxy = is_caller && self->driver && track->annotated_ns == 0;
    guint32 proxy = needs_proxy ? rls_builder_find_category(self, RLS_CUDA, FALSE) : 0;
    const RlsFrameLabel *labels = rls_builder_find_labels(self, events, FALSE);
    const Rls__Trace__Spans *spans = events->spans;
    for (gsize i = 0; i < spans->n_correlation; i++) {
        RlsEvent event = make_span(self, spans, i, labels, track);
        if (needs_proxy)
            add_proxy(self, event, proxy);
        rls_builder_add_event(self, event);
    }
}

static void end_track(gpointer id G_GNUC_UNUSED, gpointer value, gpointer data)
{
    RlsPartBuilder *self = data;
    RlsBuilderTrack *track = value;
    if (track->sampled_from)
        rls_builder_add_absence(self, track);
    GArray *open = track->open;
    for (guint i = 0; i < open->len; i++) {
        RlsEvent event = g_array_index(open, RlsEvent, i);
        event.end = MAX(event.end, self->segment->end_ns);
        rls_builder_add_event(self, event);
    }
    g_array_set_size(open, 0);
}

static gboolean add_segment(RlsPartBuilder *self, RlsSummary *summary, GError **error)
{
    const RlsSegment *segment = self->segment;
    g_autoptr(RlsFrames) frames = rls_frames_open(segment->path, summary, error);
    if (!frames)
        return FALSE;
    self->outside = 0;
    g_autoptr(RlsFileStacks) stacks = self->stacks =
        segment->has_stacks ? rls_file_stacks_new(summary, self->times.stacks) : NULL;
    RlsLoadShare load = {segment->start_ns, segment->end_ns, .total = &self->load};
    const Rls__Trace__Batch *batch;
    for (gint64 i = 0; i < segment->frames && (batch = rls_frames_next(frames)); i++) {
        rls_load_share_add(&load, batch);
        if (stacks && batch->stacks)
            rls_file_stacks_define(stacks, batch->stacks);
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
            rls_builder_add_samples(self, events, batch);
        if (events && events->waits && stacks)
            rls_builder_add_waits(self, events);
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

static void builder_clear(RlsPartBuilder *self)
{
    rls_timeline_free(self->timeline);
    g_hash_table_unref(self->labels);
    g_hash_table_unref(self->tracks);
    g_hash_table_unref(self->threads);
    g_hash_table_unref(self->helper_names);
    g_array_unref(self->frame_labels);
    rls_stack_times_clear(&self->times);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RlsPartBuilder, builder_clear)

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

static void expect_stacks(RlsPartBuilder *self, RlsSummary *summary, const RlsSegment *segments, guint count)
{
    for (guint i = 0; i < count && !self->times.stacks; i++)
        if (segments[i].has_stacks)
            rls_stack_times_init(&self->times, summary, self->timeline, segments[i].is_attached);
    if (self->times.stacks)
        rls_builder_find_main_track(self);
}

/* A thread leads while it has an operation open, so one that spans the part makes it the lead throughout. */
static void appoint_lead(RlsPartBuilder *self, const RlsPart *part)
{
    const RlsBuilderTrack *lead = self->driver ? self->driver : rls_builder_find_main_track(self);
    guint32 label = rls_timeline_add_label(self->timeline, RLS_NO_OPERATION, RLS_ROLE_OPERATION, NULL);
    rls_timeline_add(self->timeline, &(RlsEvent){part->start_ns, part->end_ns, label, lead->number});
    self->proxies++;
}

static gboolean read_part(const RlsUnit *unit, const RlsSegment *segments, guint count, GError **error)
{
    g_auto(RlsPartBuilder) builder = {
        .timeline = rls_timeline_new(unit->summary, unit->paths[0], unit->memory),
        .labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .tracks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, track_free),
        .threads = g_hash_table_new(NULL, NULL),
        .frame_labels = g_array_new(FALSE, FALSE, sizeof(RlsFrameLabel)),
        .helper_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .load = RLS_NO_CPU_LOAD,
    };
    expect_stacks(&builder, unit->summary, segments, count);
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
    if (builder.times.attached)
        appoint_lead(&builder, part);
    rls_timeline_add_part(builder.timeline, 0, part);
    if (!rls_timeline_summarise(builder.timeline, error))
        return FALSE;
    if (builder.times.stacks)
        rls_stack_times_write(&builder.times, part);
    if (builder.load.ns > 0)
        rls_part_add_row(part, RLS_ROWS_CPU_LOADS, &builder.load, sizeof builder.load);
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
