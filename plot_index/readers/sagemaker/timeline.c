/* SageMaker Debugger's timelines, and Horovod's, from which they take their form: a pid is a lane whose name
 * says what its events are. The files of one node make one part. */
#include "plot_index/readers/begin-end.h"
#include "plot_index/readers/sagemaker/sagemaker.h"
#include "plot_index/readers/trace-event.h"
#include "plot_index/runs/layout.h"
#include "plot_index/scan/interner.h"
#include "plot_index/scan/scanner.h"

#define BASE_KEY "start_time_since_epoch_in_micros"
#define GPU_LANE "gpu_functions-dev:"
#define A_DAY_NS G_GINT64_CONSTANT(86400000000000)

typedef enum {
    LANE_OTHER, /* each event is an operation */
    LANE_STEP,
    LANE_FORWARD,
    LANE_BACKWARD,
    LANE_MODULE,
    LANE_DATA,
    LANE_OPERATOR,
    LANE_GPU,
} LaneKind;

typedef struct {
    const char *name;
    LaneKind kind;
    guint number; /* the same in every file */
} Lane;

typedef struct {
    RlsSummary *summary;
    RlsTimeline *timeline;
    RlsBeginEnd *pairs;
    RlsInterner label_numbers, track_numbers;
    GHashTable *lane_names;
    guint labels, tracks;
    guint32 order;
    gint64 last;
    /* Of the current file. */
    const char *path;
    gint64 base_ns;
    RlsInterner lane_numbers;
    GArray *lanes;
} Reading;

static LaneKind classify_lane(const char *name)
{
    static const struct {
        const char *pattern;
        LaneKind kind;
    } lanes[] = {{"Step:*", LANE_STEP},       {"*-SubModuleInternal", LANE_MODULE},
                 {"Forward", LANE_FORWARD},   {"Backward*", LANE_BACKWARD},
                 {"DataIterator", LANE_DATA}, {"DataLoaderIter", LANE_DATA},
                 {GPU_LANE "*", LANE_GPU},    {"cpu_functions", LANE_OPERATOR}};
    for (guint i = 0; i < G_N_ELEMENTS(lanes); i++)
        if (g_pattern_match_simple(lanes[i].pattern, name))
            return lanes[i].kind;
    return LANE_OTHER;
}

static Lane make_lane(Reading *self, const char *name)
{
    Lane lane = {name, classify_lane(name)};
    /* The hook's own lanes all describe the thread that trains. */
    if (lane.kind >= LANE_STEP && lane.kind <= LANE_MODULE)
        lane.name = RLS_MAIN_PROCESS;
    lane.name = rls_summary_text(self->summary, lane.name);
    if (!g_hash_table_contains(self->lane_names, lane.name))
        g_hash_table_insert(self->lane_names, (gpointer)lane.name,
                            GUINT_TO_POINTER(g_hash_table_size(self->lane_names)));
    lane.number = GPOINTER_TO_UINT(g_hash_table_lookup(self->lane_names, lane.name));
    return lane;
}

static Lane *get_lane(Reading *self, const RlsRecord *record)
{
    guint number = rls_interner_get(&self->lane_numbers, record->pid, (RlsSpan){0}, 0);
    if (number == self->lanes->len) {
        g_autofree char *pid = rls_trace_event_dup_text(record->pid);
        g_autofree char *name = g_strconcat("lane ", pid, NULL);
        Lane lane = make_lane(self, name);
        g_array_append_val(self->lanes, lane);
    }
    return &g_array_index(self->lanes, Lane, number);
}

static guint32 track_of(Reading *self, const RlsRecord *record, const Lane *lane)
{
    const char *name = lane->name;
    RlsSpan thread = lane->kind == LANE_OPERATOR ? rls_record_get_arg(record, "tid") : (RlsSpan){0};
    guint number = rls_interner_get(&self->track_numbers, thread, (RlsSpan){0}, lane->number);
    if (G_LIKELY(number < self->tracks))
        return number;
    self->tracks++;
    g_autofree char *tid = rls_trace_event_dup_text(thread);
    g_autofree char *full = lane->kind == LANE_GPU ? g_strconcat("GPU ", name + strlen(GPU_LANE), NULL)
                                                   : g_strjoin(" ", name, *tid ? tid : NULL, NULL);
    return rls_timeline_add_track(self->timeline, full, 0);
}

static void classify_label(RlsLabel *label, const Lane *lane, RlsSpan step)
{
    if (lane->kind == LANE_STEP) {
        label->role = RLS_ROLE_STEP;
        rls_span_to_fixed(step, 0, &label->step);
    } else if (lane->kind == LANE_FORWARD || lane->kind == LANE_BACKWARD) {
        label->name = lane->kind == LANE_FORWARD ? "forward" : "backward";
    } else if (lane->kind == LANE_DATA) {
        label->name = "data_loading";
    } else if (lane->kind == LANE_GPU) {
        rls_label_set_gpu_work(label, RLS_ROLE_KERNEL);
    } else if (lane->kind != LANE_OTHER) {
        *label = (RlsLabel){label->name, RLS_ROLE_ACTIVITY, RLS_LABEL_FUNCTION, RLS_BACKEND};
    } else if (label->name[strspn(label->name, "0123456789")] == '\0') {
        label->role = RLS_ROLE_MARKER; /* Horovod's note that this rank is ready */
    }
}

static guint32 label_of(Reading *self, const RlsRecord *record, const Lane *lane)
{
    RlsSpan step = lane->kind == LANE_STEP ? rls_record_get_arg(record, "step_num") : (RlsSpan){0};
    guint number = rls_interner_get(&self->label_numbers, record->name, step, lane->kind);
    if (G_LIKELY(number < self->labels))
        return number;
    self->labels++;
    g_autofree char *name = rls_trace_event_dup_name(record, self->path, self->summary);
    number = rls_timeline_add_label(self->timeline, name, RLS_ROLE_OPERATION, NULL);
    classify_label(rls_timeline_get_label(self->timeline, number), lane, step);
    return number;
}

static gboolean take_interval(Reading *self, const RlsRecord *record)
{
    RlsEvent event = {.order = self->order++};
    if (!rls_trace_event_read_times(record, self->base_ns, self->path, self->summary, &event))
        return TRUE;
    const Lane *lane = get_lane(self, record);
    event.label = label_of(self, record, lane);
    event.track = track_of(self, record, lane);
    self->last = MAX(self->last, event.end);
    if (*record->ph.data != 'X')
        return rls_begin_end_add(self->pairs, &event, *record->ph.data == 'B');
    if (event.end - event.start > A_DAY_NS)
        rls_summary_add_problem(self->summary, self->path, NULL, "stray-event", 1,
                                "an event lasts over a day; it is kept, so shares look small");
    rls_timeline_add(self->timeline, &event);
    return TRUE;
}

static gboolean take_record(const RlsRecord *record, gpointer data)
{
    Reading *self = data;
    if (record->ph.size == 1 && *record->ph.data && strchr("XBE", *record->ph.data) &&
        !take_interval(self, record))
        return FALSE;
    if (rls_span_is(record->ph, "M") && rls_span_is(record->name, "process_name")) {
        g_autofree char *name = rls_trace_event_dup_text(rls_record_get_arg(record, "name"));
        rls_span_to_fixed(rls_record_get_arg(record, BASE_KEY), 3, &self->base_ns);
        self->base_ns = MAX(self->base_ns, 0);
        Lane *lane = get_lane(self, record);
        *lane = *name ? make_lane(self, name) : *lane;
    }
    if (self->lanes->len > RLS_MAX_TRACKS)
        rls_summary_add_problem(self->summary, self->path, NULL, "damaged", 1,
                                "more than %d lanes; the rest of the file is not read", RLS_MAX_TRACKS);
    return self->lanes->len <= RLS_MAX_TRACKS && !rls_timeline_has_failed(self->timeline);
}

static gboolean read_file(const char *path, RlsSummary *summary, gpointer data, GError **error)
{
    Reading *self = data;
    g_autoptr(RlsSource) source = rls_source_open(path, error);
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(Lane));
    self->path = path;
    self->base_ns = 0;
    self->lanes = lanes;
    gboolean done =
        source && rls_scan_trace(source, summary, &(RlsScanHandler){take_record, NULL, self}, error);
    rls_interner_clear(&self->lane_numbers);
    self->lanes = NULL;
    return done;
}

/* The second field of "<stamp>_<node>_<kind>.json"; NULL for another name. */
static char *dup_node(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_auto(GStrv) fields = g_strsplit(name, "_", 3);
    return g_strv_length(fields) == 3 && g_ascii_isdigit(*name) ? g_strdup(fields[1]) : NULL;
}

static gboolean is_in_job(const char *path)
{
    return strstr(path, "/framework/pevents/") != NULL;
}

static char *dup_folder(const char *path)
{
    g_autofree char *node = is_in_job(path) ? dup_node(path) : NULL;
    g_autofree char *root = rls_layout_dup_run_folder(path);
    return node ? g_build_filename(root, "framework/pevents", node, NULL) : g_strdup(path);
}

static gboolean read_node(Reading *self, const RlsUnit *unit, GError **error)
{
    const char *first = unit->paths[0];
    rls_unit_read_each(unit, read_file, self);
    if (!rls_timeline_has_failed(self->timeline) &&
        !rls_begin_end_finish(self->pairs, self->timeline, first, self->summary, self->last, error))
        return FALSE;
    g_autofree char *node = dup_node(first);
    RlsPart *part = rls_summary_add_part(self->summary, first, node ? "sagemaker" : "horovod", RLS_GRADE_RAW,
                                         node && is_in_job(first) ? RLS_GROUP_FOLDER : RLS_GROUP_FILE);
    part->process = RLS_MAIN_PROCESS;
    part->phase = RLS_TRAINING;
    if (node)
        rls_sagemaker_set_node(part, self->summary, "process", node);
    for (const char *const *path = unit->paths; *path; path++)
        RLS_PART_ADD(part, RLS_ROWS_ARTIFACTS, RlsArtifact, .path = rls_summary_path(self->summary, *path));
    rls_timeline_add_part(self->timeline, 0, part);
    if (self->order == 0 && self->summary->problems->len == 0)
        rls_summary_add_problem(self->summary, first, NULL, RLS_PROBLEM_NO_INTERVALS, 1,
                                "the trace is empty: the profiler recorded no event");
    return rls_timeline_summarise(self->timeline, error);
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    g_autoptr(RlsTimeline) timeline = rls_timeline_new(unit->summary, *unit->paths, unit->memory / 3 * 2);
    g_autoptr(GHashTable) lane_names = g_hash_table_new(NULL, NULL);
    Reading self = {unit->summary,
                    timeline,
                    rls_begin_end_new(unit->memory / 3),
                    .label_numbers = {unit->summary},
                    .track_numbers = {unit->summary},
                    .lane_names = lane_names,
                    .last = G_MININT64,
                    .lane_numbers = {unit->summary}};
    gboolean done = read_node(&self, unit, error);
    rls_begin_end_free(self.pairs);
    rls_interner_clear(&self.label_numbers);
    rls_interner_clear(&self.track_numbers);
    return done;
}

static gboolean recognise(const RlsHead *head)
{
    return head->data[strspn(head->data, " \t\r\n")] == '[' && strstr(head->data, "\"ph\"") &&
           (strstr(head->data, "\"" BASE_KEY "\"") || strstr(head->data, "\"CYCLE_START\"") ||
            strstr(head->data, "\"NEGOTIATE_"));
}

const RlsReader rls_sagemaker_timeline_reader = {"sagemaker-timeline", recognise, dup_folder, read_unit};
