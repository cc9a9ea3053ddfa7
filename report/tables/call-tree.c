#include "report/tables/call-tree.h"

#include <string.h>

#include "plot_index/model/vocabulary.h"

/* A busy machine adds waits for a core to every frame alike. They decide the category only of a frame that
 * has no other time. */
#define READY_WEIGHT 1e-20

const char *const rls_call_kinds[RLS_N_CALL_KINDS] = {"operation",     RLS_OWN_CODE, RLS_LIBRARY_CODE,
                                                      RLS_NATIVE_CODE, RLS_REMARK,   "wait"};

static guint hash_place(gconstpointer data)
{
    const RlsCallPlace *place = data;
    return (g_direct_hash(place->function) * 31 + g_direct_hash(place->file)) * 31 + place->line;
}

static gboolean is_same_place(gconstpointer first, gconstpointer second)
{
    const RlsCallPlace *a = first, *b = second;
    return a->kind == b->kind && a->function == b->function && a->file == b->file && a->line == b->line &&
           a->line_hash == b->line_hash;
}

/* The key of a node is a pointer that holds the numbers of its caller and of its place. */
G_STATIC_ASSERT(sizeof(gpointer) == 2 * sizeof(guint));

static guint hash_node(gconstpointer key)
{
    return GPOINTER_TO_SIZE(key) * G_GUINT64_CONSTANT(0x9E3779B97F4A7C15) >> 32;
}

RlsCallTree *rls_call_tree_new(void)
{
    RlsCallTree *self = g_new(RlsCallTree, 1);
    *self = (RlsCallTree){
        g_array_new(FALSE, TRUE, sizeof(RlsCallNode)), g_array_new(FALSE, FALSE, sizeof(RlsCallTime)),
        g_ptr_array_new_with_free_func(g_free),        g_hash_table_new(hash_node, NULL),
        g_hash_table_new(hash_place, is_same_place),   g_array_new(FALSE, FALSE, sizeof(RlsSliceTime))};
    g_array_set_size(self->nodes, 1);
    return self;
}

void rls_call_tree_free(RlsCallTree *self)
{
    g_hash_table_unref(self->place_numbers);
    g_hash_table_unref(self->node_numbers);
    g_ptr_array_unref(self->places);
    g_array_unref(self->history);
    g_array_unref(self->times);
    g_array_unref(self->nodes);
    g_free(self);
}

guint rls_call_tree_add_place(RlsCallTree *self, const RlsCallPlace *place)
{
    gpointer number = NULL;
    if (!g_hash_table_lookup_extended(self->place_numbers, place, NULL, &number)) {
        RlsCallPlace *copy = g_memdup2(place, sizeof *place);
        number = GUINT_TO_POINTER(self->places->len);
        g_ptr_array_add(self->places, copy);
        g_hash_table_insert(self->place_numbers, copy, number);
    }
    return GPOINTER_TO_UINT(number);
}

guint rls_call_tree_push(RlsCallTree *self, guint caller, guint place)
{
    gpointer key = GSIZE_TO_POINTER((gsize)caller << 32 | place);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(self->node_numbers, key));
    if (!number) {
        number = self->nodes->len;
        g_array_append_vals(self->nodes, &(RlsCallNode){caller, place}, 1);
        g_hash_table_insert(self->node_numbers, key, GUINT_TO_POINTER(number));
    }
    return number;
}

void rls_call_tree_add_time(RlsCallTree *self, guint node, const char *category, double ns)
{
    g_array_append_vals(self->times, &(RlsCallTime){node, category, ns}, 1);
}

const RlsCallNode *rls_call_tree_get_node(const RlsCallTree *self, guint node)
{
    return &g_array_index(self->nodes, RlsCallNode, node);
}

const RlsCallPlace *rls_call_tree_get_place(const RlsCallTree *self, guint node)
{
    return node == RLS_CALL_ROOT ? NULL : self->places->pdata[rls_call_tree_get_node(self, node)->place];
}

double *rls_call_tree_add_up(const RlsCallTree *self)
{
    double *totals = g_new0(double, self->nodes->len);
    for (guint i = 0; i < self->times->len; i++) {
        const RlsCallTime *time = &g_array_index(self->times, RlsCallTime, i);
        totals[time->node] += time->ns;
    }
    for (guint node = self->nodes->len - 1; node > RLS_CALL_ROOT; node--)
        totals[rls_call_tree_get_node(self, node)->caller] += totals[node];
    return totals;
}

/* A node that is listed. The root is the first, and each comes after its caller. */
typedef struct {
    RlsCall call;
    guint caller;
    double category_ns;
    guint size;  /* how many are listed from it down, itself included */
    guint place; /* in the list */
    guint next;  /* the place in the list of the next that it calls */
} Listed;

static gboolean waits_for_core(const RlsCallTree *self, const RlsCallTime *time)
{
    const RlsCallPlace *place = rls_call_tree_get_place(self, time->node);
    return place->kind == RLS_CALL_WAIT && g_str_equal(place->name, RLS_WAIT_CPU);
}

/* nearest is set to the number of each node among the listed, or else to that of its nearest listed caller.
 */
static GArray *choose_nodes(const RlsCallTree *self, double least_share, guint max_depth, guint *nearest)
{
    g_autofree double *totals = rls_call_tree_add_up(self);
    g_autofree gboolean *is_listed = g_new0(gboolean, self->nodes->len);
    GArray *listed = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Listed)), 1);
    for (guint node = 1; node < self->nodes->len; node++) {
        guint caller = rls_call_tree_get_node(self, node)->caller;
        guint depth = caller ? g_array_index(listed, Listed, nearest[caller]).call.depth + 1 : 0;
        is_listed[node] =
            totals[node] > 0 &&
            (!caller || (is_listed[caller] && depth < max_depth && totals[node] >= least_share * *totals));
        nearest[node] = is_listed[node] ? listed->len : nearest[caller];
        Listed entry = {{rls_call_tree_get_place(self, node), depth, NULL, totals[node]}, nearest[caller]};
        g_array_append_vals(listed, &entry, is_listed[node]);
    }
    for (guint i = 0; i < self->times->len; i++) {
        const RlsCallTime *time = &g_array_index(self->times, RlsCallTime, i);
        RlsCall *call = &g_array_index(listed, Listed, nearest[time->node]).call;
        call->self_ns += is_listed[time->node] ? time->ns : 0;
        call->ready_ns += waits_for_core(self, time) ? time->ns : 0;
    }
    return listed;
}

static int compare_categories(gconstpointer first, gconstpointer second)
{
    const RlsCallTime *a = first, *b = second;
    return a->category == b->category ? 0 : strcmp(a->category, b->category);
}

static void choose_categories(const RlsCallTree *self, const guint *nearest, Listed *listed, guint count)
{
    g_autoptr(GArray) sorted = g_array_copy(self->times);
    g_array_sort(sorted, compare_categories);
    const RlsCallTime *times = (RlsCallTime *)sorted->data;
    g_autofree double *sums = g_new0(double, count);
    for (guint i = 0; i < sorted->len; i++) {
        sums[nearest[times[i].node]] += times[i].ns * (waits_for_core(self, &times[i]) ? READY_WEIGHT : 1);
        if (i + 1 < sorted->len && times[i + 1].category == times[i].category)
            continue;
        for (guint j = count - 1; j > 0; j--) {
            if (sums[j] > listed[j].category_ns) {
                listed[j].category_ns = sums[j];
                listed[j].call.category = times[i].category;
            }
            sums[listed[j].caller] += sums[j];
            sums[j] = 0;
        }
    }
}

/* By depth, so that callers come first, and then in the order in which those of one caller stand. */
static int compare_listed(gconstpointer first, gconstpointer second)
{
    const RlsCall *a = &(*(Listed *const *)first)->call, *b = &(*(Listed *const *)second)->call;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    if ((a->place->kind == RLS_CALL_WAIT) != (b->place->kind == RLS_CALL_WAIT))
        return a->place->kind == RLS_CALL_WAIT ? 1 : -1;
    if (a->ns != b->ns)
        return a->ns > b->ns ? -1 : 1;
    int order = strcmp(a->place->function, b->place->function);
    order = order ? order : strcmp(a->place->file, b->place->file);
    return order ? order : (a->place->line > b->place->line) - (a->place->line < b->place->line);
}

GArray *rls_call_tree_list(const RlsCallTree *self, double least_share, guint max_depth, guint *places)
{
    g_autofree guint *nearest = g_new0(guint, self->nodes->len);
    g_autoptr(GArray) chosen = choose_nodes(self, least_share, max_depth, nearest);
    Listed *listed = (Listed *)chosen->data;
    choose_categories(self, nearest, listed, chosen->len);

    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = chosen->len - 1; i > 0; i--) {
        listed[listed[i].caller].size += ++listed[i].size;
        listed[listed[i].caller].call.ready_ns += listed[i].call.ready_ns;
        g_ptr_array_add(order, &listed[i]);
    }
    g_ptr_array_sort(order, compare_listed);
    GArray *calls = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(RlsCall)), order->len);
    for (guint i = 0; i < order->len; i++) {
        Listed *entry = order->pdata[i], *caller = &listed[entry->caller];
        g_array_index(calls, RlsCall, caller->next) = entry->call;
        entry->place = caller->next;
        entry->next = caller->next + 1;
        caller->next += entry->size;
    }
    for (guint node = 0; node < self->nodes->len; node++)
        places[node] = nearest[node] ? listed[nearest[node]].place : G_MAXUINT;
    return calls;
}
