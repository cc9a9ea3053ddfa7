/* pyinstrument's call trees, as its JSON and HTML renderers write them, and its saved sessions. */
#include <math.h>

#include "common/format.h"
#include "plot_index/model/stacks.h"
#include "plot_index/model/times.h"
#include "plot_index/readers/json-document.h"
#include "plot_index/readers/profiles/profile-private.h"

typedef struct {
    RlsFunction row;
    guint open; /* calls on the current stack: recursion counts once */
    RlsStackFrame frame;
    const char *wait;
} Function;

typedef struct {
    RlsSummary *summary;
    const char *path;
    GPtrArray *functions;
    GHashTable *by_name;
    RlsStacks *stacks;
    double samples_per_ns; /* pyinstrument takes one sample for a call in C of any length, so counts are
                              estimated */
    gint64 stacked_ns;
} Reading;

/* NULL for a frame that only stands for its parent's own time, or for a thread. */
static Function *get_function(Reading *self, const char *function, const char *file, gint64 line)
{
    if (g_str_equal(function, "[self]") || g_str_equal(function, "[root]") || g_str_equal(file, "<thread>"))
        return NULL;
    gboolean suspended = g_str_equal(function, "[await]") || g_str_equal(function, "[out-of-context]");
    gboolean built_in = suspended || g_str_equal(file, "<built-in>");
    const char *name = built_in ? rls_summary_printf(self->summary, "%.1024s", function)
                                : rls_python_name_function(self->summary, function, file, MAX(line, 0));
    Function *found = g_hash_table_lookup(self->by_name, name);
    if (found)
        return found;
    found = g_new(Function, 1);
    *found = (Function){{NULL, RLS_NO_OPERATION, name,
                         !built_in   ? RLS_PYTHON
                         : suspended ? RLS_BLOCKED
                                     : rls_python_short_builtin_category(name),
                         RLS_UNKNOWN}};
    guint32 first_line = line > 0 && line <= G_MAXUINT32 ? line : 0;
    if (built_in)
        found->frame = (RlsStackFrame){RLS_CODE_NATIVE, name};
    else
        found->frame = (RlsStackFrame){RLS_CODE_PYTHON, rls_summary_text(self->summary, function),
                                       rls_summary_text(self->summary, file), first_line, first_line};
    found->wait = suspended ? RLS_WAIT_UNKNOWN : built_in ? rls_python_builtin_wait(name) : NULL;
    g_ptr_array_add(self->functions, found);
    g_hash_table_insert(self->by_name, (gpointer)name, found);
    return found;
}

/* From "function\0file\0line", which attributes may follow. */
static Function *get_identified(Reading *self, const json_t *identifier)
{
    const char *function = json_string_value(identifier);
    if (!function)
        return NULL;
    const char *end = function + json_string_length(identifier);
    const char *file = MIN(function + strlen(function) + 1, end), *line = MIN(file + strlen(file) + 1, end);
    g_autofree char *bare = g_strndup(function, strcspn(function, "\x01"));
    return get_function(self, bare, file, g_ascii_strtoll(line, NULL, 10));
}

/* The line that was running, from an attribute "l12" of an identifier in a session; else 0. */
static guint32 find_running_line(const json_t *identifier)
{
    const char *attribute = memmem(json_string_value(identifier), json_string_length(identifier), "\1l", 2);
    guint64 line = attribute ? g_ascii_strtoull(attribute + 2, NULL, 10) : 0;
    return line <= G_MAXUINT32 ? line : 0;
}

static void add_own_time(Reading *self, Function *function, guint32 stack, gint64 ns, gint64 samples)
{
    function->row.self_ns = rls_add_times(function->row.self_ns, ns);
    ns = MIN(ns, RLS_TIME_LIMIT - self->stacked_ns);
    self->stacked_ns += ns;
    if (ns > 0)
        rls_stacks_add(self->stacks,
                       &(RlsStackTime){NULL, RLS_NO_OPERATION, function->row.category, function->wait,
                                       .stack = stack, .is_lead = TRUE, .ns = ns, .samples = samples});
}

static gint64 estimate_samples(const Reading *self, gint64 ns)
{
    return self->samples_per_ns > 0 ? llround(CLAMP((double)ns * self->samples_per_ns, 1, 1e15))
                                    : RLS_UNKNOWN;
}

static gint64 get_time(Reading *self, const json_t *seconds)
{
    gint64 ns = rls_json_scale(seconds, RLS_NS_PER_SECOND);
    if (ns < 0)
        rls_summary_add_problem(self->summary, self->path, NULL, "impossible-time", 1,
                                "a frame's time is missing, negative or too large; taken as 0");
    return MAX(ns, 0);
}

static void enter(Function *function, gint64 ns)
{
    if (function->open++ == 0)
        function->row.ns = rls_add_times(function->row.ns, ns);
}

/* Returns the frame's time. jansson bounds the depth. */
static gint64 take_frame(Reading *self, const json_t *frame, Function *parent, guint32 stack)
{
    const char *name = rls_json_get_text(frame, "function"), *file = rls_json_get_text(frame, "file_path");
    Function *function = name ? get_function(self, name, file ? file : "",
                                             rls_json_scale(json_object_get(frame, "line_no"), 1))
                              : get_identified(self, json_object_get(frame, "identifier"));
    Function *owner = function ? function : parent;
    gint64 ns = get_time(self, json_object_get(frame, "time")), inside = 0;
    if (function) {
        enter(function, ns);
        stack = rls_stacks_push(self->stacks, stack, &function->frame);
    }
    const json_t *children = json_object_get(frame, "children");
    for (gsize i = 0; i < json_array_size(children); i++)
        inside = rls_add_times(inside, take_frame(self, json_array_get(children, i), owner, stack));
    if (function)
        function->open--;
    if (owner && ns > inside)
        add_own_time(self, owner, stack, ns - inside, estimate_samples(self, ns - inside));
    return ns;
}

/* [stack, seconds], with the outermost frame first. */
static void take_sample(Reading *self, const json_t *sample, GPtrArray *stack)
{
    const json_t *frames = json_array_get(sample, 0);
    gint64 ns = get_time(self, json_array_get(sample, 1));
    Function *leaf = NULL;
    guint32 node = RLS_NO_STACK;
    for (gsize i = 0; i < json_array_size(frames); i++) {
        Function *function = get_identified(self, json_array_get(frames, i));
        if (!function)
            continue;
        enter(leaf = function, ns);
        g_ptr_array_add(stack, function);
        RlsStackFrame frame = function->frame;
        guint32 line = frame.kind == RLS_CODE_PYTHON ? find_running_line(json_array_get(frames, i)) : 0;
        frame.line = line ? line : frame.line;
        node = rls_stacks_push(self->stacks, node, &frame);
    }
    if (leaf)
        add_own_time(self, leaf, node, ns, estimate_samples(self, ns));
    while (stack->len > 0)
        ((Function *)g_ptr_array_steal_index_fast(stack, stack->len - 1))->open--;
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    const char *path = unit->paths[0];
    g_autoptr(json_t) root = rls_json_load_object(path, error);
    if (!root)
        return FALSE;
    const json_t *tree = json_object_get(root, "root_frame"),
                 *samples = json_object_get(root, "frame_records");
    tree = tree ? tree : json_object_get(root, "frame_tree");
    if (!tree && !samples) {
        g_set_error(error, RLS_ERROR, RLS_ERROR_EMPTY, "%s: holds no frames of pyinstrument", path);
        return FALSE;
    }
    if (!json_is_object(tree) && json_array_size(samples) == 0) {
        rls_summary_add_problem(unit->summary, path, NULL, RLS_PROBLEM_NO_SAMPLES, 1,
                                "the profile is empty: pyinstrument took no sample");
        return TRUE;
    }
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    g_autoptr(RlsStacks) stacks = rls_stacks_new(unit->summary);
    const json_t *session = json_object_get(root, "session") ? json_object_get(root, "session") : root;
    double seconds = json_number_value(json_object_get(session, "duration"));
    Reading self = {
        unit->summary,
        path,
        functions,
        by_name,
        stacks,
        seconds > 0 ? json_number_value(json_object_get(session, "sample_count")) / seconds / 1e9 : 0};
    if (json_is_object(tree))
        take_frame(&self, tree, NULL, RLS_NO_STACK);
    for (gsize i = 0; !json_is_object(tree) && i < json_array_size(samples); i++)
        take_sample(&self, json_array_get(samples, i), stack);

    RlsPart *part = rls_profile_add_part(unit->summary, path, "pyinstrument");
    if (part->start_ns == RLS_UNKNOWN) {
        part->start_ns = rls_json_scale(json_object_get(session, "start_time"), RLS_NS_PER_SECOND);
        part->wall_ns = rls_json_scale(json_object_get(session, "duration"), RLS_NS_PER_SECOND);
    }
    part->events = rls_json_scale(json_object_get(session, "sample_count"), 1);
    for (guint i = 0; i < functions->len; i++)
        rls_part_add_row(part, RLS_ROWS_FUNCTIONS, functions->pdata[i], sizeof(RlsFunction));
    rls_profile_finish_part(part, MAX(part->events, 0));
    if (part->wall_ns > self.stacked_ns)
        rls_stacks_add(stacks,
                       &(RlsStackTime){NULL, RLS_NO_OPERATION, RLS_UNTRACED, .is_lead = TRUE,
                                       .ns = part->wall_ns - self.stacked_ns, .samples = RLS_UNKNOWN});
    rls_stacks_write(stacks, part, FALSE);
    return TRUE;
}

static gboolean recognise(const RlsHead *head)
{
    return rls_head_has_key(head, "root_frame") || rls_head_has_key(head, "frame_records") ||
           (rls_head_has_key(head, "start_call_stack") && rls_head_has_key(head, "sample_count"));
}

const RlsReader rls_pyinstrument_reader = {"pyinstrument", recognise, NULL, read_unit};
