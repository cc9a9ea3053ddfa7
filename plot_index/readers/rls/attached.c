#include "plot_index/readers/rls/attached.h"

#include "plot_index/model/stack-operations.h"
#include "plot_index/model/times.h"

typedef struct {
    RlsStackOperation state;
    guint32 opener; /* the stack at which its innermost operation began, or RLS_NO_STACK */
} Node;

/* A cell has the names operation, category and NULL, and an operation has thread, operation and parent. */
typedef struct {
    const char *names[3];
    gint64 ns, self_ns, samples;
} Total;

struct RlsAttached {
    const RlsStacks *stacks;
    GArray *nodes; /* Node, by the number of the stack */
    GTree *cells, *operations;
};

static int compare_totals(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    int order = 0;
    for (guint i = 0; i < 3 && !order; i++)
        order = g_strcmp0(((const Total *)a)->names[i], ((const Total *)b)->names[i]);
    return order;
}

RlsAttached *rls_attached_new(const RlsStacks *stacks)
{
    RlsAttached *self = g_new(RlsAttached, 1);
    *self = (RlsAttached){stacks, g_array_new(FALSE, FALSE, sizeof(Node)),
                          g_tree_new_full(compare_totals, NULL, g_free, NULL),
                          g_tree_new_full(compare_totals, NULL, g_free, NULL)};
    g_array_append_vals(self->nodes, &(Node){RLS_STACK_OPERATION_ROOT}, 1);
    return self;
}

void rls_attached_free(RlsAttached *self)
{
    g_array_unref(self->nodes);
    g_tree_unref(self->cells);
    g_tree_unref(self->operations);
    g_free(self);
}

/* A caller has a lower number than its stack, so it is always known by then. */
static Node get_node(RlsAttached *self, guint32 stack)
{
    for (guint32 next = self->nodes->len; next <= stack; next++) {
        Node caller = g_array_index(self->nodes, Node, rls_stacks_get_caller(self->stacks, next));
        Node node = {rls_stack_operation_enter(caller.state, rls_stacks_get_frame(self->stacks, next))};
        node.opener = g_str_equal(node.state.operation, caller.state.operation) ? caller.opener : next;
        g_array_append_val(self->nodes, node);
    }
    return g_array_index(self->nodes, Node, stack);
}

gboolean rls_attached_is_in_operation(RlsAttached *self, guint32 stack)
{
    return get_node(self, stack).opener != RLS_NO_STACK;
}

static Total *get_total(GTree *totals, const char *first, const char *second, const char *third)
{
    Total wanted = {{first, second, third}}, *total = g_tree_lookup(totals, &wanted);
    if (!total) {
        total = g_memdup2(&wanted, sizeof wanted);
        g_tree_insert(totals, total, total);
    }
    return total;
}

void rls_attached_place(RlsAttached *self, RlsStackTime *time)
{
    Node node = get_node(self, time->stack);
    time->operation = node.state.operation;
    if (node.state.category && g_str_equal(time->category, RLS_UNTRACED))
        time->category = node.state.category;
    if (time->is_lead) {
        Total *cell = get_total(self->cells, time->operation, time->category, NULL);
        cell->ns = rls_add_times(cell->ns, time->ns);
        cell->samples += MAX(time->samples, 0);
    }
    for (gint64 self_ns = time->ns; node.opener; self_ns = 0) {
        Total *operation = get_total(self->operations, time->thread, node.state.operation, node.state.parent);
        operation->ns = rls_add_times(operation->ns, time->ns);
        operation->self_ns = rls_add_times(operation->self_ns, self_ns);
        node = get_node(self, rls_stacks_get_caller(self->stacks, node.opener));
    }
}

static gboolean write_cell(gpointer key, G_GNUC_UNUSED gpointer value, gpointer part)
{
    const Total *cell = key;
    RLS_PART_ADD(part, RLS_ROWS_CELLS, RlsCell, cell->names[0], cell->names[1],
                 rls_category_get_resource(cell->names[1], FALSE), cell->ns, RLS_UNKNOWN,
                 cell->samples ? cell->samples : RLS_UNKNOWN);
    return FALSE;
}

static gboolean write_operation(gpointer key, G_GNUC_UNUSED gpointer value, gpointer part)
{
    const Total *total = key;
    RLS_PART_ADD(part, RLS_ROWS_OPERATIONS, RlsOperation, total->names[0], total->names[1], total->names[2],
                 RLS_UNKNOWN, total->ns, total->self_ns, RLS_UNKNOWN, RLS_UNKNOWN, RLS_UNKNOWN);
    return FALSE;
}

void rls_attached_write(const RlsAttached *self, RlsPart *part)
{
    g_clear_pointer(&part->rows[RLS_ROWS_CELLS], g_array_unref);
    g_clear_pointer(&part->rows[RLS_ROWS_OPERATIONS], g_array_unref);
    g_tree_foreach(self->cells, write_cell, part);
    g_tree_foreach(self->operations, write_operation, part);
}
