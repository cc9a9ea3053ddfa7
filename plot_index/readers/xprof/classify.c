/* Gives the lines and events of TensorFlow and JAX their roles and categories. */
#include <string.h>

#include "plot_index/analysis/int-map.h"
#include "plot_index/readers/python.h"
#include "plot_index/readers/xprof/xprof-private.h"

enum {
    SLOW_PROFILER_NS = 10000000
};

typedef enum {
    LINE_USER,  /* a thread that may run the user's code */
    LINE_POOL,  /* one of the framework's */
    LINE_WORK,  /* a device's stream */
    LINE_STEPS, /* a device's view of the steps */
    LINE_DERIVED,
} LineKind;

typedef struct {
    LineKind kind;
    guint32 track;
    gint64 framework_from, framework_to; /* the latest outermost call into the framework */
} Line;

typedef enum {
    AS_ANNOTATION,
    AS_FRAMEWORK,
    AS_CALL,
    AS_PYTHON,
    AS_KERNEL,
    AS_MEMCPY,
    AS_MEMSET,
    N_USES
} Use;

typedef struct {
    const char *text;
    Use use;                /* on the host, going by the text alone */
    guint32 labels[N_USES]; /* counted from 1 */
    gint64 step, step_end;  /* of the latest step of this name */
} Name;

struct RlsXprof {
    RlsSummary *summary;
    RlsTimeline *timeline;
    GArray *lines, *names;
    GArray *waits, *device_steps; /* labels whose role or category is known only at the end */
    RlsIntMap step_labels;
    guint32 order;
    const char *stepping_device;
    gboolean host_has_steps;
    gint64 first, last, first_work, last_work;
    gint64 profiler_ready, profiler_stops;
};

const char *const rls_xprof_stat_names[RLS_XPROF_N_STATS] = {
    "",     "correlation_id", "step_num", "step_name", "kernel_details", "memcpy_details", "memset_details",
    "_src", "hlo_op"};

RlsXprof *rls_xprof_new(RlsSummary *summary, const char *path, gsize memory)
{
    RlsXprof *self = g_new(RlsXprof, 1);
    *self = (RlsXprof){summary,
                       rls_timeline_new(summary, path, memory),
                       g_array_new(FALSE, FALSE, sizeof(Line)),
                       g_array_new(FALSE, FALSE, sizeof(Name)),
                       g_array_new(FALSE, FALSE, sizeof(guint32)),
                       g_array_new(FALSE, FALSE, sizeof(guint32)),
                       .first = G_MAXINT64,
                       .last = G_MININT64,
                       .first_work = G_MAXINT64,
                       .last_work = G_MININT64,
                       .profiler_ready = G_MININT64,
                       .profiler_stops = G_MAXINT64};
    return self;
}

void rls_xprof_free(RlsXprof *self)
{
    rls_int_map_clear(&self->step_labels);
    g_array_unref(self->device_steps);
    g_array_unref(self->waits);
    g_array_unref(self->names);
    g_array_unref(self->lines);
    rls_timeline_free(self->timeline);
    g_free(self);
}

static gboolean has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}
#define HAS_ANY_PREFIX(text, ...) has_any_prefix(text, (const char *const[]){__VA_ARGS__, NULL})

/* "train 12" is step 12. */
static gint64 parse_step(const char *text)
{
    const char *space = strrchr(text, ' ');
    gint64 step = RLS_UNKNOWN;
    g_ascii_string_to_signed(space ? space + 1 : text, 10, 0, G_MAXINT64, &step, NULL);
    return step;
}

void rls_xprof_event_set_stat(RlsXprofEvent *event, RlsXprofStat stat, gint64 number, const char *text)
{
    if (stat == RLS_XPROF_STAT_CORRELATION)
        event->link = (guint32)(text ? g_ascii_strtoull(text, NULL, 10) : (guint64)number);
    else if (stat == RLS_XPROF_STAT_STEP_NUMBER || (stat == RLS_XPROF_STAT_STEP_NAME && event->step < 0))
        event->step = text ? parse_step(text) : number;
    else if (stat >= RLS_XPROF_STAT_KERNEL && stat <= RLS_XPROF_STAT_MEMSET)
        event->hint = RLS_XPROF_KERNEL + (stat - RLS_XPROF_STAT_KERNEL);
    else if (stat >= RLS_XPROF_STAT_SOURCE && event->hint == RLS_XPROF_PLAIN)
        event->hint = RLS_XPROF_INTERNAL;
}

/* A device has streams, or else XLA's operations; its other lines show the same time again. */
static LineKind classify_line(const char *plane, const char *name)
{
    if (!g_str_has_prefix(plane, "/device:"))
        return HAS_ANY_PREFIX(name, "tf_", "tfrt", "py_xla", "pjrt", "Host Threads", "collective_ops",
                              "EventFD", "switchto", "futex", "grpc", "lane ")
                   ? LINE_POOL
                   : LINE_USER;
    if (g_str_has_prefix(name, "Stream #") || (g_str_equal(name, "XLA Ops") && !strstr(plane, "GPU")))
        return LINE_WORK;
    return g_str_equal(name, "Steps") ? LINE_STEPS : LINE_DERIVED;
}

guint rls_xprof_add_line(RlsXprof *self, const char *plane, const char *name)
{
    Line line = {classify_line(plane, name), .framework_to = G_MININT64};
    g_autofree char *device = g_str_has_prefix(plane, "/device:")
                                  ? g_strdelimit(g_strndup(plane + strlen("/device:"), 200), ":", ' ')
                                  : NULL;
    if (device)
        device[strcspn(device, "(")] = '\0'; /* newer exports append the model */
    line.track = rls_timeline_add_track(self->timeline, device ? g_strchomp(device) : name, 0);
    if (!rls_timeline_has_failed(self->timeline))
        g_array_append_val(self->lines, line);
    return self->lines->len - 1;
}

/* TensorFlow names an operation "<node>:<Type>". */
static gboolean is_tensorflow_operation(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon && colon > name && (g_ascii_isupper(colon[1]) || colon[1] == '_') && !strchr(name, ' ');
}

/* Nothing in a trace marks the user's annotations, so the framework's are known by their names. */
static Use classify_name(const char *name)
{
    if (*name == '$')
        return AS_PYTHON;
    const char *call = HAS_ANY_PREFIX(name, "cuda")  ? name + 4
                       : HAS_ANY_PREFIX(name, "hip") ? name + 3
                       : HAS_ANY_PREFIX(name, "cu")  ? name + 2
                                                     : "";
    if (g_ascii_isupper(*call))
        return AS_CALL;
    gboolean internal =
        strstr(name, "::") || is_tensorflow_operation(name) ||
        HAS_ANY_PREFIX(name, "Pjit", "PjRt", "PJRT_", "JaxCompiledFunction", "ParseArguments", "DevicePut",
                       "ArrayImpl.", "ExecuteReplicated", "np.asarray(", "backend_compile", "shard_args",
                       "cpp_pjit", "lower_", "trace_to_", "compile_or_get", "Wait for ", "Xla", "XLA", "TFE_",
                       "TF_", "Eager", "Executor", "FunctionRun", "SessionRun", "__inference_", "tf.constant",
                       "convert_to_tensor", "ValidateInput", "MemoryAllocation", "MemoryDeallocation",
                       "Memcpy", "Memset", "IteratorGetNext", RLS_UNNAMED);
    return internal ? AS_FRAMEWORK : AS_ANNOTATION;
}

guint rls_xprof_add_name(RlsXprof *self, const char *text)
{
    Name name = {rls_summary_text(self->summary, text), classify_name(text), .step = RLS_UNKNOWN};
    g_array_append_val(self->names, name);
    return self->names->len - 1;
}

/* "$file.py:12 function", or "$module function" for one in C. */
static void set_python(RlsLabel *label, RlsSummary *summary)
{
    g_autofree char *place = g_strdup(label->name + 1);
    char *function = strrchr(place, ' '), *line = NULL;
    label->category = RLS_PYTHON;
    if (!function)
        return;
    *function++ = '\0';
    if ((line = strrchr(place, ':'))) {
        *line++ = '\0';
        label->name = rls_python_name_function(summary, function, place, g_ascii_strtoll(line, NULL, 10));
        label->category = rls_python_function_wait(function, place) ? RLS_BLOCKED : RLS_PYTHON;
        return;
    }
    gboolean unplaced = g_str_equal(place, "<unknown>");
    label->name = rls_summary_printf(summary, "%s%s%s", unplaced ? "" : place, unplaced ? "" : ".", function);
    label->category =
        (unplaced ? rls_python_short_builtin_category : rls_python_builtin_category)(label->name);
}

static void set_work(RlsLabel *label, Use use)
{
    rls_label_set_gpu_work(label, use == AS_MEMCPY   ? RLS_ROLE_MEMCPY
                                  : use == AS_MEMSET ? RLS_ROLE_MEMSET
                                                     : RLS_ROLE_KERNEL);
    if (use == AS_KERNEL && HAS_ANY_PREFIX(label->name, "all-reduce", "all-gather", "all-to-all",
                                           "reduce-scatter", "collective-permute"))
        label->role = RLS_ROLE_COLLECTIVE;
}

static guint32 make_label(RlsXprof *self, const Name *name, Use use)
{
    guint32 number = rls_timeline_add_label(self->timeline, name->text, RLS_ROLE_OPERATION, NULL);
    RlsLabel *label = rls_timeline_get_label(self->timeline, number);
    if (use >= AS_KERNEL) {
        set_work(label, use);
    } else if (use == AS_CALL) {
        /* TensorFlow names a launch after its kernel, and does not say whether a copy waits. */
        rls_label_set_api_call(label);
        if (name->use != AS_CALL)
            *label = (RlsLabel){label->name, RLS_ROLE_ACTIVITY, RLS_LABEL_FUNCTION, RLS_CUDA};
    } else if (use != AS_ANNOTATION) {
        *label = (RlsLabel){label->name, RLS_ROLE_ACTIVITY, RLS_LABEL_FUNCTION, RLS_BACKEND};
        if (use == AS_PYTHON)
            set_python(label, self->summary);
        else if (g_str_has_suffix(label->name, "::Await") || strstr(label->name, "BlockHostUntil"))
            g_array_append_val(self->waits, number);
    }
    return number;
}

static Use choose_use(Line *line, const Name *name, const RlsXprofEvent *event)
{
    if (line->kind == LINE_WORK) {
        if (event->hint >= RLS_XPROF_KERNEL)
            return AS_KERNEL + (event->hint - RLS_XPROF_KERNEL);
        return g_ascii_strncasecmp(name->text, "memcpy", 6) == 0   ? AS_MEMCPY
               : g_ascii_strncasecmp(name->text, "memset", 6) == 0 ? AS_MEMSET
                                                                   : AS_KERNEL;
    }
    if (event->link || name->use == AS_PYTHON)
        return event->link ? AS_CALL : AS_PYTHON;
    /* What runs inside the framework, such as a compiler's passes, is the framework's too. */
    gboolean inside = event->start >= line->framework_from && event->end <= line->framework_to;
    if (name->use == AS_ANNOTATION && line->kind == LINE_USER && event->hint == RLS_XPROF_PLAIN && !inside)
        return AS_ANNOTATION;
    if (!inside) {
        line->framework_from = event->start;
        line->framework_to = event->end;
    }
    return name->use == AS_CALL ? AS_CALL : AS_FRAMEWORK;
}

static void add_step(RlsXprof *self, RlsEvent step, gint64 number, gboolean on_device)
{
    guint64 key = (guint64)MAX(number, -1) << 1 | on_device;
    if (!rls_int_map_get(&self->step_labels, key)) {
        guint32 label = rls_timeline_add_label(self->timeline, "step", RLS_ROLE_STEP, NULL);
        rls_timeline_get_label(self->timeline, label)->step = number;
        rls_int_map_set(&self->step_labels, key, label + 1);
        if (on_device)
            g_array_append_val(self->device_steps, label);
    }
    step.label = rls_int_map_get(&self->step_labels, key) - 1;
    self->host_has_steps |= !on_device;
    rls_timeline_add(self->timeline, &step);
}

static void add_event(RlsXprof *self, Line *line, Name *name, const RlsXprofEvent *given, RlsEvent event)
{
    Use use = choose_use(line, name, given);
    self->first = MIN(self->first, event.start);
    self->last = MAX(self->last, event.end);
    if (line->kind == LINE_WORK) {
        self->first_work = MIN(self->first_work, event.start);
        self->last_work = MAX(self->last_work, event.end);
    } else if (given->step >= 0 && (use == AS_ANNOTATION || g_str_has_suffix(name->text, "Run") ||
                                    given->hint == RLS_XPROF_INTERNAL)) {
        /* Each thread that takes part may repeat the step. */
        if (name->step != given->step || name->step_end <= event.start)
            add_step(self, event, given->step, FALSE);
        name->step = given->step;
        name->step_end = event.end;
        if (use == AS_ANNOTATION)
            return;
    }
    if (G_UNLIKELY(!name->labels[use])) {
        name->labels[use] = make_label(self, name, use) + 1;
        if (use == AS_PYTHON && g_pattern_match_simple("$profiler.py:* start_trace", name->text))
            self->profiler_ready = event.end;
        if (use == AS_PYTHON && g_pattern_match_simple("$profiler.py:* stop_trace", name->text))
            self->profiler_stops = event.start;
    }
    event.label = name->labels[use] - 1;
    rls_timeline_add(self->timeline, &event);
}

gboolean rls_xprof_add(RlsXprof *self, const RlsXprofEvent *given)
{
    if (rls_timeline_has_failed(self->timeline))
        return FALSE;
    Line *line = &g_array_index(self->lines, Line, given->line);
    Name *name = &g_array_index(self->names, Name, given->name);
    RlsEvent event = {given->start, given->end, 0, line->track, given->link, self->order++};
    if (line->kind == LINE_STEPS) {
        const char *device = rls_timeline_get_track(self->timeline, line->track)->name;
        self->stepping_device = self->stepping_device ? self->stepping_device : device;
        if (device == self->stepping_device)
            add_step(self, event, given->step >= 0 ? given->step : parse_step(name->text), TRUE);
    } else if (line->kind != LINE_DERIVED) {
        add_event(self, line, name, given, event);
    }
    return TRUE;
}

static void add_part(RlsXprof *self, const RlsPart *prototype, const char *phase, gint64 from, gint64 to)
{
    RlsPart *part = rls_summary_add_part(self->summary, prototype->path, prototype->format, 0, 0);
    *part = *prototype;
    part->phase = phase;
    part->start_ns = from;
    part->end_ns = to;
    part->gpu_busy_ns = self->first_work <= self->last_work ? 0 : RLS_UNKNOWN;
    rls_timeline_add_part(self->timeline, 0, part);
}

/* On a GPU, JAX's start_trace and stop_trace can take seconds, beside milliseconds of work. */
static void add_phases(RlsXprof *self, const RlsPart *prototype)
{
    gint64 from = MIN(self->profiler_ready, self->first_work),
           to = MAX(self->profiler_stops, self->last_work);
    gboolean splits = g_str_equal(prototype->phase, RLS_TRAINING) && self->first < self->last &&
                      MAX(from, self->first) < MIN(to, self->last);
    gint64 much = splits ? MAX((self->last - self->first) / 10, SLOW_PROFILER_NS) : 0;
    gboolean slow_start = splits && from > self->first + much, slow_stop = splits && to < self->last - much;
    if (slow_start)
        add_part(self, prototype, RLS_STARTUP, self->first, from);
    add_part(self, prototype, prototype->phase, slow_start ? from : RLS_UNKNOWN,
             slow_stop ? to : RLS_UNKNOWN);
    if (slow_stop)
        add_part(self, prototype, RLS_SHUTDOWN, to, self->last);
}

gboolean rls_xprof_summarise(RlsXprof *self, const RlsPart *prototype, GError **error)
{
    gboolean has_work = self->first_work != G_MAXINT64;
    for (guint i = 0; has_work && i < self->waits->len; i++)
        rls_timeline_get_label(self->timeline, g_array_index(self->waits, guint32, i))->category =
            RLS_GPU_WAIT;
    for (guint i = 0; self->host_has_steps && i < self->device_steps->len; i++)
        rls_timeline_get_label(self->timeline, g_array_index(self->device_steps, guint32, i))->role =
            RLS_ROLE_IGNORED;
    add_phases(self, prototype);
    return rls_timeline_summarise(self->timeline, error);
}
