#include "plot_index/model/stacks.h"

#include <string.h>

#include "common/source-files.h"
#include "plot_index/model/frame-names.h"
#include "plot_index/model/stack-functions.h"
#include "plot_index/model/stack-roles.h"
#include "plot_index/model/times.h"

typedef struct {
    RlsStackFrame frame; /* first, so that a frame can look its place up */
    guint32 row;         /* its number in the part being written, or 0 */
    gboolean is_own;
} Place;

typedef struct Node Node;
struct Node {
    Node *caller; /* NULL for a root */
    Place *place;
    guint32 number, depth;
    guint32 row; /* its number in the part being written, or 0 */
};

struct RlsStacks {
    RlsSummary *summary;
    GHashTable *places, *known_nodes, *known_times;
    GPtrArray *nodes; /* by number, less 1 */
    GPtrArray *times; /* RlsStackTime, in the order of their arrival */
    GArray *history;  /* RlsStackHistoryRow */
    Place *left_out;
    const char *main_file; /* see rls_frame_get_origin() */
    gint64 too_many, too_deep;
};

/* The summary keeps equal texts as one pointer, so pointers are hashed and compared. */
static guint mix(guint hash, gconstpointer pointer)
{
    return (hash ^ g_direct_hash(pointer)) * 0x9e3779b1U + (hash >> 15);
}

static guint hash_frame(gconstpointer key)
{
    const RlsStackFrame *frame = key;
    return mix(mix(frame->line, frame->function), frame->file);
}

static gboolean equal_frames(gconstpointer a, gconstpointer b)
{
    const RlsStackFrame *x = a, *y = b;
    return x->kind == y->kind && x->function == y->function && x->file == y->file && x->line == y->line;
}

static guint hash_node(gconstpointer key)
{
    const Node *node = key;
    return mix(mix(0, node->caller), node->place);
}

static gboolean equal_nodes(gconstpointer a, gconstpointer b)
{
    const Node *x = a, *y = b;
    return x->caller == y->caller && x->place == y->place;
}

static guint hash_time(gconstpointer key)
{
    const RlsStackTime *time = key;
    return mix(mix(mix(mix(mix(time->stack, time->thread), time->operation), time->category), time->wait),
               time->holder);
}

static gboolean equal_times(gconstpointer a, gconstpointer b)
{
    const RlsStackTime *x = a, *y = b;
    return x->stack == y->stack && x->thread == y->thread && x->operation == y->operation &&
           x->category == y->category && x->wait == y->wait && x->holder == y->holder &&
           x->is_lead == y->is_lead;
}

static Place *get_place(RlsStacks *self, const RlsStackFrame *frame, gboolean may_add)
{
    Place wanted = {*frame};
    wanted.frame.function = rls_summary_text(self->summary, frame->function);
    wanted.frame.file = rls_summary_text(self->summary, frame->file);
    Place *place = g_hash_table_lookup(self->places, &wanted);
    if (!place && may_add)
        g_hash_table_add(self->places, place = g_memdup2(&wanted, sizeof wanted));
    return place;
}

RlsStacks *rls_stacks_new(RlsSummary *summary)
{
    RlsStacks *self = g_new(RlsStacks, 1);
    *self = (RlsStacks){summary,
                        g_hash_table_new_full(hash_frame, equal_frames, g_free, NULL),
                        g_hash_table_new(hash_node, equal_nodes),
                        g_hash_table_new(hash_time, equal_times),
                        g_ptr_array_new_with_free_func(g_free),
                        g_ptr_array_new_with_free_func(g_free),
                        g_array_new(FALSE, FALSE, sizeof(RlsStackHistoryRow))};
    self->left_out = get_place(self, &(RlsStackFrame){RLS_CODE_REMARK, RLS_FRAMES_LEFT_OUT}, TRUE);
    return self;
}

void rls_stacks_free(RlsStacks *self)
{
    g_hash_table_unref(self->known_times);
    g_hash_table_unref(self->known_nodes);
    g_hash_table_unref(self->places);
    g_array_unref(self->history);
    g_ptr_array_unref(self->times);
    g_ptr_array_unref(self->nodes);
    g_free(self);
}

static Node *node_of(const RlsStacks *self, guint32 stack)
{
    return stack == RLS_NO_STACK ? NULL : self->nodes->pdata[stack - 1];
}

static Node *get_node(RlsStacks *self, Node *caller, Place *place, gboolean may_add)
{
    Node wanted = {caller, place, self->nodes->len + 1, caller ? caller->depth + 1 : 1};
    Node *node = g_hash_table_lookup(self->known_nodes, &wanted);
    if (!node && may_add) {
        g_ptr_array_add(self->nodes, node = g_memdup2(&wanted, sizeof wanted));
        g_hash_table_add(self->known_nodes, node);
    }
    return node;
}

/* "python -c" and a program on standard input have no file. Neither has the line with which multiprocessing
 * starts a child, but that is not the user's. */
static void look_for_main_file(RlsStacks *self, const Node *node)
{
    const Node *root = node->caller ? node->caller : node;
    const char *file = root->place->frame.file, *called = node->place->frame.file;
    if (root->caller || (g_strcmp0(file, "<string>") != 0 && g_strcmp0(file, "<stdin>") != 0))
        return;
    if (node == root)
        self->main_file = file;
    else if (root->place->frame.line == 1 && called &&
             (g_str_has_suffix(called, "multiprocessing/spawn.py") ||
              g_str_has_suffix(called, "multiprocessing/forkserver.py")))
        self->main_file = NULL;
}

guint32 rls_stacks_push(RlsStacks *self, guint32 caller, const RlsStackFrame *frame)
{
    g_return_val_if_fail(caller <= self->nodes->len, RLS_NO_STACK);
    if (frame->file && rls_source_is_rls(frame->file))
        return caller;
    Node *outer = node_of(self, caller);
    /* A stack that is too deep keeps its outermost frames and its innermost one. */
    if (outer && outer->depth >= RLS_MAX_STACK_DEPTH) {
        self->too_deep++;
        outer = get_node(self, outer->caller->caller, self->left_out, TRUE);
    }
    gboolean has_room = self->nodes->len < RLS_MAX_STACKS;
    guint known = self->nodes->len;
    Place *place = get_place(self, frame, has_room);
    const Node *node = place ? get_node(self, outer, place, has_room) : NULL;
    if (node && node->number > known)
        look_for_main_file(self, node);
    if (node)
        return node->number;
    if (outer && outer->place == self->left_out)
        return outer->number;
    self->too_many++;
    return get_node(self, outer, self->left_out, TRUE)->number;
}

const RlsStackFrame *rls_stacks_get_frame(const RlsStacks *self, guint32 stack)
{
    return &node_of(self, stack)->place->frame;
}

guint32 rls_stacks_get_caller(const RlsStacks *self, guint32 stack)
{
    const Node *caller = node_of(self, stack)->caller;
    return caller ? caller->number : RLS_NO_STACK;
}

const char *rls_stacks_get_origin(const RlsStacks *self, guint32 stack)
{
    return rls_frame_get_origin(rls_stacks_get_frame(self, stack), self->main_file);
}

void rls_stacks_add(RlsStacks *self, const RlsStackTime *time)
{
    g_return_if_fail(time->stack <= self->nodes->len);
    RlsStackTime kept = *time;
    const char **texts[] = {&kept.thread, &kept.operation, &kept.category, &kept.wait, &kept.holder};
    for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = rls_summary_text(self->summary, *texts[i]);
    kept.is_lead = !!kept.is_lead;
    RlsStackTime *known = g_hash_table_lookup(self->known_times, &kept);
    if (!known) {
        g_ptr_array_add(self->times, known = g_memdup2(&kept, sizeof kept));
        g_hash_table_add(self->known_times, known);
        return;
    }
    known->ns = rls_add_times(known->ns, time->ns);
    if (time->samples != RLS_UNKNOWN)
        known->samples = rls_add_times(MAX(known->samples, 0), time->samples);
}

void rls_stacks_add_history(RlsStacks *self, const RlsStackHistoryRow *row)
{
    g_array_append_vals(self->history, row, 1);
}

static gint64 unless_zero(guint32 number)
{
    return number ? number : RLS_UNKNOWN;
}

static void write_place(const RlsStacks *self, Place *place, RlsPart *part, GPtrArray *frames)
{
    const RlsStackFrame *frame = &place->frame;
    const char *origin = rls_frame_get_origin(frame, self->main_file);
    g_ptr_array_add(frames, place);
    place->row = frames->len;
    place->is_own = g_str_equal(origin, RLS_OWN_CODE);
    RLS_PART_ADD(part, RLS_ROWS_STACK_PLACES, RlsPlaceRow, place->row, origin, frame->function, frame->file,
                 unless_zero(frame->line), unless_zero(frame->first_line), unless_zero(frame->line_hash),
                 rls_frame_print(frame, frame->line, self->summary),
                 rls_frame_name(frame, origin, self->summary));
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    guint32 x = (*(Node *const *)a)->number, y = (*(Node *const *)b)->number;
    return (x > y) - (x < y);
}

/* The nodes that hold time and their callers, each after its caller. */
static GPtrArray *list_used_nodes(const RlsStacks *self)
{
    GPtrArray *used = g_ptr_array_new();
    for (guint i = 0; i < self->times->len; i++) {
        const RlsStackTime *time = self->times->pdata[i];
        for (Node *node = node_of(self, time->stack); node && !node->row; node = node->caller) {
            node->row = TRUE;
            g_ptr_array_add(used, node);
        }
    }
    g_ptr_array_sort(used, compare_numbers);
    return used;
}

static gint64 row_of(const RlsStackFrame *frame)
{
    return frame ? ((const Place *)frame)->row : RLS_UNKNOWN;
}

/* all_roles holds those of each row of nodes. */
static void write_time(const RlsStacks *self, const RlsStackTime *time, const RlsStackRoles *all_roles,
                       RlsPart *part)
{
    guint32 node = time->stack ? node_of(self, time->stack)->row : 0;
    const RlsStackRoles *roles = &all_roles[node];
    RLS_PART_ADD(part, RLS_ROWS_STACK_TIMES, RlsTimeRow, time->thread, time->operation, time->category,
                 time->wait, time->holder, node, time->is_lead, time->ns, time->samples,
                 row_of(roles->own.frame), row_of(roles->own.callee), row_of(roles->library.frame),
                 row_of(roles->library.callee), roles->began);
}

static void write_history(const RlsStacks *self, RlsStackHistoryRow row, const RlsStackRoles *all_roles,
                          RlsPart *part)
{
    row.node = row.node ? node_of(self, (guint32)row.node)->row : 0;
    const RlsStackRoles *roles = &all_roles[row.node];
    row.own = row_of(roles->own.frame);
    row.callee = row_of(roles->own.callee);
    row.library = row_of(roles->library.frame);
    row.library_callee = row_of(roles->library.callee);
    rls_part_add_row(part, RLS_ROWS_STACK_HISTORY, &row, sizeof row);
}

static void report_limits(RlsStacks *self, const RlsPart *part)
{
    if (self->too_many)
        rls_summary_add_problem(self->summary, part->path, NULL, "too-many-stacks", self->too_many,
                                "there are more than %d distinct stacks, so later ones end in %s",
                                RLS_MAX_STACKS, RLS_FRAMES_LEFT_OUT);
    if (self->too_deep)
        rls_summary_add_problem(
            self->summary, part->path, NULL, "deep-stacks", self->too_deep,
            "stacks of more than %d frames keep only their outer frames and the innermost",
            RLS_MAX_STACK_DEPTH);
    self->too_many = self->too_deep = 0;
}

void rls_stacks_write(RlsStacks *self, RlsPart *part, gboolean fills_functions)
{
    g_return_if_fail(!part->rows[RLS_ROWS_STACK_TIMES]);
    g_autoptr(GPtrArray) used = list_used_nodes(self), frames = g_ptr_array_new();
    g_autofree RlsStackRoles *roles = g_new(RlsStackRoles, used->len + 1);
    roles[0] = RLS_STACK_ROLES_ROOT;
    for (guint i = 0; i < used->len; i++) {
        Node *node = used->pdata[i];
        node->row = i + 1;
        if (!node->place->row)
            write_place(self, node->place, part, frames);
        guint32 caller = node->caller ? node->caller->row : 0;
        roles[node->row] = rls_stack_roles_enter(&roles[caller], &node->place->frame, node->place->is_own);
        RLS_PART_ADD(part, RLS_ROWS_STACK_NODES, RlsNodeRow, node->row, caller, node->place->row);
    }
    for (guint i = 0; i < self->times->len; i++)
        write_time(self, self->times->pdata[i], roles, part);
    for (guint i = 0; i < self->history->len; i++)
        write_history(self, g_array_index(self->history, RlsStackHistoryRow, i), roles, part);
    if (fills_functions)
        rls_stack_functions_write(self->summary, part, (const RlsStackFrame *const *)frames->pdata);
    report_limits(self, part);

    for (guint i = 0; i < used->len; i++) {
        Node *node = used->pdata[i];
        node->row = node->place->row = 0;
    }
    g_hash_table_remove_all(self->known_times);
    g_ptr_array_set_size(self->times, 0);
    g_array_set_size(self->history, 0);
}
