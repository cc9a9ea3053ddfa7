/* The messages that RL-Scope writes for one phase of one process. */
#include <string.h>

#include "plot_index/analysis/int-map.h"
#include "plot_index/analysis/timeline.h"
#include "plot_index/readers/rlscope/rlscope-private.h"
#include "plot_index/readers/rlscope/venn.h"
#include "plot_index/readers/wire.h"

#define GPU_NAME "GPU 0"

/* A label, with the overhead that recording one of its events caused. */
typedef struct {
    guint32 number;
    gint64 at_start_ns;
    gint64 gap_ns, after_end_ns; /* after_end_ns of overhead start gap_ns after the event ends */
} Label;

typedef struct {
    RlsSummary *summary;
    const RlsRlscopeCosts *costs;
    RlsPart *part;
    const char *path; /* of the current file */
    /* The second, if the run is corrected, has the same labels, tracks and events, and the overhead as GPU
     * work: what is left of each cell with the GPU idle is then its corrected time. */
    RlsTimeline *timelines[2];
    guint32 overhead_label, overhead_track;
    GHashTable *labels;
    GString *key, *name;
    RlsIntMap threads;  /* tracks, counted from 1 */
    guint32 lead;       /* the first track with an operation, counted from 1 */
    guint32 streams;    /* the same, for GPU work */
    GHashTable *totals; /* RlsFunction, by operation and name */
    gint64 events, host_events, cuda_events;
    gint64 progress_from, progress_to;
} Phase;

static guint32 add_track(Phase *self, const char *name)
{
    if (self->timelines[1])
        rls_timeline_add_track(self->timelines[1], name, 0);
    return rls_timeline_add_track(self->timelines[0], name, 0);
}

static guint32 get_thread(Phase *self, gint64 id)
{
    if (!rls_int_map_get(&self->threads, id) && !rls_timeline_has_failed(self->timelines[0])) {
        g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, id);
        rls_int_map_set(&self->threads, id, add_track(self, name) + 1);
    }
    return MAX(rls_int_map_get(&self->threads, id), 1) - 1;
}

static guint32 add_label(Phase *self, RlsLabel label)
{
    guint32 number = 0;
    for (guint i = 0; i < 2 && self->timelines[i]; i++) {
        number = rls_timeline_add_label(self->timelines[i], label.name, label.role, label.category);
        rls_timeline_get_label(self->timelines[i], number)->flags = label.flags;
    }
    return number;
}

static Label describe(Phase *self, const char *stored, const char *name)
{
    const RlsRlscopeCosts *costs = self->costs ? self->costs : &(RlsRlscopeCosts){0};
    RlsLabel label = {name, RLS_ROLE_ACTIVITY, RLS_LABEL_FUNCTION, rls_category_from_stored(stored)};
    Label result = {0};
    if (g_str_equal(stored, "Operation")) {
        /* "[<process>]" spans the process. */
        gboolean whole = *name == '[' && g_str_has_suffix(name, "]");
        label = (RlsLabel){name, whole ? RLS_ROLE_MARKER : RLS_ROLE_OPERATION};
        result.at_start_ns = whole ? 0 : costs->annotation_ns;
    } else if (g_str_equal(stored, RLS_GPU)) {
        label = (RlsLabel){name, g_str_equal(name, "memcpy")   ? RLS_ROLE_MEMCPY
                                 : g_str_equal(name, "memset") ? RLS_ROLE_MEMSET
                                                               : RLS_ROLE_KERNEL};
    } else if (g_str_equal(label.category, RLS_CUDA)) {
        rls_label_set_api_call(&label);
        label.flags &= ~RLS_LABEL_LAUNCH; /* nothing links a call to its kernel */
        result.at_start_ns = rls_rlscope_costs_get_cupti(costs, name, self->summary);
        result.after_end_ns = costs->cuda_call_ns;
    } else if (g_str_equal(label.category, RLS_BACKEND) || g_str_equal(label.category, RLS_SIMULATOR)) {
        result.gap_ns = result.after_end_ns = costs->native_call_ns;
    } else if (g_str_equal(label.category, RLS_PYTHON) || g_str_equal(label.category, RLS_UNTRACED)) {
        label.flags = 0; /* it is named after the call that ends it */
    }
    result.number = add_label(self, label);
    return result;
}

static void add_overhead(Phase *self, gint64 start, gint64 ns)
{
    if (ns > 0 && start + ns <= RLS_TIME_LIMIT)
        rls_timeline_add(self->timelines[1],
                         &(RlsEvent){start, start + ns, self->overhead_label, self->overhead_track});
}

static gboolean is_time(gint64 us)
{
    return us > 0 && us <= RLS_TIME_LIMIT / 1000;
}

/* The event is called self->name. */
static void add_event(Phase *self, const char *stored, guint32 track, gint64 start_us, gint64 length_us)
{
    if (start_us < 0 || length_us < 0 || start_us > RLS_TIME_LIMIT / 1000 - length_us ||
        (start_us == 0 && self->progress_from != RLS_UNKNOWN)) {
        rls_summary_add_problem(self->summary, self->path, NULL, "impossible-time", 1,
                                "an event's start or duration is missing, negative or too large; dropped");
        return;
    }
    if (rls_timeline_has_failed(self->timelines[0]))
        return;
    g_string_append(g_string_append_c(g_string_assign(self->key, stored), '\xff'), self->name->str);
    Label *label = g_hash_table_lookup(self->labels, self->key->str);
    if (!label) {
        label = g_new(Label, 1);
        *label = describe(self, stored, self->name->len ? self->name->str : RLS_UNNAMED);
        g_hash_table_insert(self->labels, g_strdup(self->key->str), label);
    }
    RlsEvent event = {start_us * 1000, (start_us + length_us) * 1000, label->number, track, 0,
                      /* Events are stored as they end, so of two equal ones the earlier is the inner. */
                      ~(guint32)self->events++};
    rls_timeline_add(self->timelines[0], &event);
    if (!self->timelines[1])
        return;
    rls_timeline_add(self->timelines[1], &event);
    add_overhead(self, event.start, label->at_start_ns);
    add_overhead(self, event.end + label->gap_ns, label->after_end_ns);
}

/* Lists end early once a limit is passed. */
static gboolean next_field(const Phase *self, RlsWire *message)
{
    return !rls_timeline_has_failed(self->timelines[0]) && rls_wire_next(message);
}

/* The numbers of a small message by field, and its text in the given field as self->name. */
typedef gint64 Numbers[13];

static gboolean read_flat(Phase *self, RlsWire message, guint text_field, Numbers numbers)
{
    memset(numbers, 0, sizeof(Numbers));
    g_string_truncate(self->name, 0);
    while (rls_wire_next(&message))
        if (message.tag == RLS_WIRE_BYTES(text_field))
            g_string_assign(self->name, rls_wire_get_text(&message));
        else if (message.tag < RLS_WIRE_VARINT(sizeof(Numbers) / sizeof *numbers) && message.tag % 8 == 0)
            numbers[message.tag / 8] = message.value;
    return !message.broken;
}

/* An entry of a map, whose key comes first. */
static void read_entry(Phase *self, RlsWire entry, void (*read)(Phase *self, const char *key, RlsWire value))
{
    const char *key = "";
    while (next_field(self, &entry))
        if (entry.tag == RLS_WIRE_BYTES(1))
            key = rls_summary_text(self->summary, rls_wire_get_text(&entry));
        else if (entry.tag == RLS_WIRE_BYTES(2))
            read(self, key, rls_wire_enter(&entry));
}

static guint32 get_stream(Phase *self)
{
    if (!self->streams)
        self->streams = add_track(self, GPU_NAME) + 1;
    return self->streams - 1;
}

static void read_category(Phase *self, const char *stored, RlsWire list)
{
    gboolean operations = g_str_equal(stored, "Operation"), on_gpu = g_str_equal(stored, RLS_GPU);
    for (Numbers event; next_field(self, &list);) {
        if (list.tag != RLS_WIRE_BYTES(1) || !read_flat(self, rls_wire_enter(&list), 4, event))
            continue;
        guint32 track = on_gpu ? get_stream(self) : get_thread(self, event[1]);
        self->lead = operations && !self->lead ? track + 1 : self->lead;
        self->host_events++;
        add_event(self, *stored ? stored : RLS_UNTRACED, track, event[2], event[3]);
    }
}

static void read_categories(Phase *self, RlsWire *field)
{
    if (field->tag == RLS_WIRE_BYTES(1))
        read_entry(self, rls_wire_enter(field), read_category);
}

static RlsFunction *get_total(Phase *self, const char *operation, const char *name, const char *category)
{
    const char *key = rls_summary_printf(self->summary, "%s\n%s", operation, name);
    if (!g_hash_table_contains(self->totals, key))
        g_hash_table_insert(self->totals, (gpointer)key,
                            g_memdup2(&(RlsFunction){NULL, rls_summary_text(self->summary, operation),
                                                     rls_summary_text(self->summary, name), category, 0,
                                                     RLS_UNKNOWN, RLS_UNKNOWN},
                                      sizeof(RlsFunction)));
    return g_hash_table_lookup(self->totals, key);
}

static void read_cuda_calls(Phase *self, RlsWire *field)
{
    Numbers call;
    gboolean is_event = field->tag == RLS_WIRE_BYTES(5);
    if ((!is_event && field->tag != RLS_WIRE_BYTES(4)) || !read_flat(self, rls_wire_enter(field), 2, call))
        return;
    if (is_event) {
        /* A backend calls CUDA from threads of its own, on behalf of the annotated one. */
        gboolean foreign = self->lead && !rls_int_map_get(&self->threads, call[1]);
        self->cuda_events++;
        add_event(self, "CUDA API CPU", foreign ? self->lead - 1 : get_thread(self, call[1]), call[3],
                  call[4]);
        return;
    }
    RlsFunction *total = get_total(self, RLS_NO_OPERATION, self->name->str, RLS_CUDA);
    total->count = rls_add_times(total->count, MAX(call[4], 0));
    total->ns = total->self_ns = rls_add_times(MAX(total->ns, 0), is_time(call[3]) ? call[3] * 1000 : 0);
}

static void read_device(Phase *self, const char *device, RlsWire list)
{
    for (Numbers event; next_field(self, &list);) {
        if (list.tag != RLS_WIRE_BYTES(2) || !read_flat(self, rls_wire_enter(&list), 1, event))
            continue;
        if (event[2] == 3)
            g_string_assign(self->name, "memset");
        else if (event[2] == 2 || (event[2] == 0 && g_str_has_suffix(device, "memcpy")))
            g_string_assign(self->name, "memcpy");
        else if (self->name->len == 0)
            g_string_assign(self->name, "kernel");
        add_event(self, RLS_GPU, get_stream(self), event[3], event[4]);
    }
}

static void read_devices(Phase *self, RlsWire *field)
{
    self->part->gpu_busy_ns = 0;
    if (field->tag == RLS_WIRE_BYTES(4))
        read_entry(self, rls_wire_enter(field), read_device);
}

static void read_overhead_counts(Phase *self, const char *kind, RlsWire operations)
{
    Numbers counted;
    while (next_field(self, &operations)) {
        RlsWire entry = operations.tag == RLS_WIRE_BYTES(1) ? rls_wire_enter(&operations) : (RlsWire){0};
        while (next_field(self, &entry)) {
            if (entry.tag != RLS_WIRE_BYTES(2) || !read_flat(self, rls_wire_enter(&entry), 1, counted))
                continue;
            RlsFunction *total =
                get_total(self, self->name->len ? self->name->str : RLS_NO_OPERATION, kind, "Profiling");
            total->count = rls_add_times(total->count, MAX(counted[2], 0));
        }
    }
}

static void read_operation_stack(Phase *self, RlsWire *field)
{
    if (field->tag == RLS_WIRE_BYTES(4))
        read_entry(self, rls_wire_enter(field), read_overhead_counts);
}

static void read_process(Phase *self, RlsWire *field)
{
    Numbers progress;
    if (field->tag == RLS_WIRE_BYTES(5) && read_flat(self, rls_wire_enter(field), 0, progress) &&
        progress[4] > 0 && self->part->total_steps == RLS_UNKNOWN)
        self->part->total_steps = progress[4];
}

/* Reports are cumulative, so the latest stands for all. */
static void take_progress(Phase *self, const Numbers report)
{
    RlsPart *part = self->part;
    if (!is_time(report[9]) || !is_time(report[11]) || report[11] < report[9] ||
        report[11] * 1000 < self->progress_to)
        return;
    self->progress_from = report[9] * 1000;
    self->progress_to = report[11] * 1000;
    if (report[8] < 0 || report[12] <= report[8] || report[5] <= 0)
        return;
    part->progress_ns = self->progress_to - self->progress_from;
    part->progress_steps = report[12] - report[8];
    part->total_steps = report[5];
    /* A program that reports nothing is recorded as one step of one. */
    part->steps = part->total_steps > 1 ? part->progress_steps : RLS_UNKNOWN;
}

typedef struct {
    const char *name;
    guint process, phase, machine; /* field numbers */
    void (*read_field)(Phase *self, RlsWire *field);
} Kind;

/* In the order in which they are read. */
static const Kind kinds[] = {
    {"training_progress", 2, 3, 4},
    {"category_events", 2, 3, 4, read_categories},
    {"cuda_api_stats", 1, 3, 2, read_cuda_calls},
    {"cuda_device_events", 1, 2, 3, read_devices},
    {"op_stack", 1, 2, 3, read_operation_stack},
    {"process_metadata", 1, 2, 3, read_process},
};

gboolean rls_rlscope_phase_recognise(const char *name)
{
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (rls_rlscope_is_file(name, kinds[i].name))
            return TRUE;
    return FALSE;
}

static gboolean read_file(Phase *self, const Kind *kind, GError **error)
{
    g_autoptr(RlsWireFile) file = rls_wire_file_open(self->path, error);
    if (!file)
        return FALSE;
    RlsPart *part = self->part;
    Numbers numbers = {0};
    gint64 events = self->events;
    RlsWire message = rls_wire_file_get_message(file);
    while (next_field(self, &message)) {
        const char **name = message.tag == RLS_WIRE_BYTES(kind->process)   ? &part->process
                            : message.tag == RLS_WIRE_BYTES(kind->phase)   ? &part->phase
                            : message.tag == RLS_WIRE_BYTES(kind->machine) ? &part->machine
                                                                           : NULL;
        const char *text = name ? rls_wire_get_text(&message) : "";
        if (*text)
            *name = rls_summary_text(self->summary, text);
        else if (!name && kind->read_field)
            kind->read_field(self, &message);
        else if (message.tag % 8 == 0 && message.tag / 8 < G_N_ELEMENTS(numbers))
            numbers[message.tag / 8] = message.value;
    }
    if (!kind->read_field && !message.broken)
        take_progress(self, numbers);
    RLS_PART_ADD(part, RLS_ROWS_ARTIFACTS, RlsArtifact, .path = rls_summary_path(self->summary, self->path));
    /* A killed job leaves its last file cut off, which takes nothing from the others. */
    gboolean used = self->events > events || part->rows[RLS_ROWS_ARTIFACTS]->len > 1;
    return rls_wire_file_conclude(file, self->summary, used, error);
}

/* Overhead takes time from a cell only while the GPU is idle: its work would have lasted as long anyway. */
static gboolean correct(Phase *self, RlsSummary *scratch, GError **error)
{
    RlsPart *part = self->part, *corrected = rls_summary_add_part(scratch, part->path, NULL, 0, 0);
    corrected->start_ns = part->start_ns;
    corrected->end_ns = part->end_ns;
    rls_timeline_add_part(self->timelines[1], 0, corrected);
    if (!rls_timeline_summarise(self->timelines[1], error))
        return FALSE;
    g_autoptr(GHashTable) left = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GArray *cells = corrected->rows[RLS_ROWS_CELLS];
    for (guint i = 0; cells && i < cells->len; i++)
        g_hash_table_insert(left, rls_venn_dup_cell_key(&g_array_index(cells, RlsCell, i)),
                            &g_array_index(cells, RlsCell, i));
    cells = part->rows[RLS_ROWS_CELLS];
    for (guint i = 0; cells && i < cells->len; i++) {
        RlsCell *cell = &g_array_index(cells, RlsCell, i);
        g_autofree char *key = rls_venn_dup_cell_key(cell);
        const RlsCell *rest = g_hash_table_lookup(left, key);
        cell->corrected_ns = strstr(cell->resource, RLS_GPU) ? cell->ns : rest ? rest->ns : 0;
    }
    return TRUE;
}

static void add_totals(Phase *self)
{
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, self->totals);
    for (gpointer total = NULL; g_hash_table_iter_next(&iter, NULL, &total);)
        if (self->cuda_events == 0 || !g_str_equal(((RlsFunction *)total)->category, RLS_CUDA))
            rls_part_add_row(self->part, RLS_ROWS_FUNCTIONS, total, sizeof(RlsFunction));
}

static gboolean finish(Phase *self, RlsSummary *scratch, GError **error)
{
    RlsPart *part = self->part;
    add_totals(self);
    if (self->events == 0) {
        part->gpu_busy_ns = RLS_UNKNOWN;
        part->grade = self->progress_from == RLS_UNKNOWN ? RLS_GRADE_TIMELESS : RLS_GRADE_TOTAL;
        part->start_ns = self->progress_from;
        part->end_ns = self->progress_to;
        if (part->grade == RLS_GRADE_TOTAL)
            rls_part_set_untraced(part, part->end_ns - part->start_ns);
        return TRUE;
    }
    part->events = self->events;
    /* CUDA's events alone do not show how long the phase was. */
    if (self->host_events == 0 && self->progress_from != RLS_UNKNOWN) {
        part->start_ns = self->progress_from;
        part->end_ns = self->progress_to;
    }
    rls_timeline_add_part(self->timelines[0], 0, part);
    if (!rls_timeline_summarise(self->timelines[0], error))
        return FALSE;
    GArray *operations = part->rows[RLS_ROWS_OPERATIONS];
    for (guint i = 0; operations && i < operations->len; i++)
        g_array_index(operations, RlsOperation, i).gpu_ns = RLS_UNKNOWN;
    return !self->timelines[1] || correct(self, scratch, error);
}

/* These names stand unless the files give others. */
static void name_from_path(RlsPart *part, RlsSummary *summary)
{
    g_auto(GStrv) names = g_strsplit(part->path, "/", -1);
    guint count = g_strv_length(names);
    gboolean standard = count > 5 && g_str_equal(names[count - 3], "phase");
    part->process = standard ? rls_summary_text(summary, names[count - 4]) : RLS_MAIN_PROCESS;
    part->phase = standard ? rls_summary_text(summary, names[count - 2]) : "default_phase";
}

gboolean rls_rlscope_phase_read(const RlsUnit *unit, const RlsRlscopeCosts *costs, GError **error)
{
    g_autoptr(RlsSummary) scratch = rls_summary_new();
    gsize memory = unit->memory / (costs ? 2 : 1);
    g_autoptr(RlsTimeline) raw = rls_timeline_new(unit->summary, *unit->paths, memory);
    g_autoptr(RlsTimeline) corrected = costs ? rls_timeline_new(scratch, *unit->paths, memory) : NULL;
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) totals = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    RlsPart *part =
        rls_summary_add_part(unit->summary, *unit->paths, "rlscope", RLS_GRADE_RAW, RLS_GROUP_FOLDER);
    Phase self = {unit->summary,
                  costs,
                  part,
                  .timelines = {raw, corrected},
                  .labels = labels,
                  key,
                  name,
                  .totals = totals,
                  .progress_from = RLS_UNKNOWN,
                  .progress_to = RLS_UNKNOWN};
    self.overhead_label = add_label(&self, (RlsLabel){"overhead", RLS_ROLE_KERNEL});
    self.overhead_track = add_track(&self, "overhead");
    name_from_path(part, unit->summary);

    for (const Kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        for (const char *const *path = unit->paths; (self.path = *path); path++) {
            g_autoptr(GError) fault = NULL;
            if (rls_rlscope_is_file(strrchr(*path, '/') + 1, kind->name) && !read_file(&self, kind, &fault))
                rls_summary_reject(unit->summary, *path, fault);
        }
    }
    gboolean done = finish(&self, scratch, error);
    if (!done)
        g_ptr_array_remove(unit->summary->parts, part);
    rls_int_map_clear(&self.threads);
    return done;
}
