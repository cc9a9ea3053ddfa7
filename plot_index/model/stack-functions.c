#include "plot_index/model/stack-functions.h"

#include "plot_index/model/frame-names.h"
#include "plot_index/model/times.h"

typedef struct {
    const char *name;
    RlsCodeKind kind;
    guint row;       /* in the part's functions, from 1, if it has one for this thread and operation */
    guint last_time; /* the last that counted for it, so that recursion counts once */
    /* The time that gives the row its category: the longest of its own, else the longest that it called. */
    gboolean has_own_time;
    gint64 longest_ns;
} Function;

typedef struct {
    RlsPart *part;
    const RlsNodeRow *nodes;
    Function **by_place;
    guint first_row; /* of the present thread and operation, from 1 */
} Writer;

static guint count_rows(const RlsPart *part, RlsRows kind)
{
    return part->rows[kind] ? part->rows[kind]->len : 0;
}

static Function *function_at(const Writer *self, gint64 node)
{
    return self->by_place[self->nodes[node - 1].place - 1];
}

static void charge(Writer *self, Function *function, const RlsTimeRow *time, gboolean is_own)
{
    if (function->row < self->first_row) {
        RLS_PART_ADD(self->part, RLS_ROWS_FUNCTIONS, RlsFunction, time->thread, time->operation,
                     function->name, RLS_PYTHON, RLS_UNKNOWN);
        function->row = count_rows(self->part, RLS_ROWS_FUNCTIONS);
        function->has_own_time = FALSE;
        function->longest_ns = -1;
    }
    RlsFunction *row = &g_array_index(self->part->rows[RLS_ROWS_FUNCTIONS], RlsFunction, function->row - 1);
    row->ns = rls_add_times(row->ns, time->ns);
    row->self_ns = rls_add_times(row->self_ns, is_own ? time->ns : 0);
    if (g_strcmp0(time->wait, RLS_WAIT_CPU) == 0 ||
        (!is_own && (function->has_own_time || function->kind == RLS_CODE_PYTHON)))
        return;
    if (is_own > function->has_own_time || time->ns > function->longest_ns) {
        row->category = time->category;
        function->longest_ns = time->ns;
    }
    function->has_own_time = is_own;
}

static void add_time(Writer *self, const RlsTimeRow *time, guint number)
{
    gint64 innermost = time->node;
    while (innermost && function_at(self, innermost)->kind != RLS_CODE_PYTHON)
        innermost = self->nodes[innermost - 1].caller;
    gboolean is_own = TRUE;
    for (gint64 node = innermost ? innermost : time->node; node; node = self->nodes[node - 1].caller) {
        Function *function = function_at(self, node);
        if (function->kind == RLS_CODE_REMARK || function->last_time == number)
            continue;
        function->last_time = number;
        charge(self, function, time, is_own);
        is_own = FALSE;
    }
}

static int compare_threads_and_operations(gconstpointer a, gconstpointer b)
{
    const RlsTimeRow *x = a, *y = b;
    int order = g_strcmp0(x->thread, y->thread);
    return order ? order : g_strcmp0(x->operation, y->operation);
}

void rls_stack_functions_write(RlsSummary *summary, RlsPart *part, const RlsStackFrame *const *frames)
{
    guint places = count_rows(part, RLS_ROWS_STACK_PLACES);
    if (!places)
        return;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree Function **by_place = g_new(Function *, places);
    for (guint i = 0; i < places; i++) {
        const char *name = rls_frame_print(frames[i], frames[i]->first_line, summary);
        by_place[i] = g_hash_table_lookup(by_name, name);
        if (!by_place[i]) {
            by_place[i] = g_memdup2(&(Function){name, frames[i]->kind}, sizeof(Function));
            g_hash_table_insert(by_name, (gpointer)name, by_place[i]);
        }
    }
    Writer self = {part, &g_array_index(part->rows[RLS_ROWS_STACK_NODES], RlsNodeRow, 0), by_place};
    GArray *times = part->rows[RLS_ROWS_STACK_TIMES];
    g_array_sort(times, compare_threads_and_operations);
    for (guint i = 0; i < times->len; i++) {
        const RlsTimeRow *time = &g_array_index(times, RlsTimeRow, i);
        if (i == 0 || compare_threads_and_operations(time - 1, time))
            self.first_row = count_rows(part, RLS_ROWS_FUNCTIONS) + 1;
        if (time->is_lead || !time->wait)
            add_time(&self, time, i + 1);
    }
}
