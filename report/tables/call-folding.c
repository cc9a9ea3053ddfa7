#include "report/tables/call-folding.h"

#include <math.h>

#include "plot_index/model/frame-names.h"

/* A frame passes its time on if it has this share of its caller's, and one callee has this share of its own.
 */
#define PASSING_SHARE 0.9
#define LONGEST_CYCLE 32

/* Gives a tree new nodes, one old node after another. */
typedef struct {
    RlsCallTree *tree;
    GArray *old;   /* RlsCallNode */
    guint *copies; /* of each old node: the new one that gets its own time */
    guint *hosts;  /* and the new one that calls the code which it called */
} Rebuild;

static Rebuild start_rebuild(RlsCallTree *tree)
{
    Rebuild self = {tree, tree->nodes, g_new0(guint, tree->nodes->len), g_new0(guint, tree->nodes->len)};
    tree->nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(RlsCallNode)), 1);
    g_hash_table_remove_all(tree->node_numbers);
    return self;
}

static void finish_rebuild(Rebuild *self)
{
    for (guint i = 0; i < self->tree->times->len; i++) {
        RlsCallTime *time = &g_array_index(self->tree->times, RlsCallTime, i);
        time->node = self->copies[time->node];
    }
    for (guint i = 0; i < self->tree->history->len; i++) {
        RlsCallTime *time = &g_array_index(self->tree->history, RlsSliceTime, i).time;
        time->node = self->copies[time->node];
    }
    g_array_unref(self->old);
    g_free(self->copies);
    g_free(self->hosts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rebuild, finish_rebuild)

static const RlsCallNode *get_old(const Rebuild *self, guint node)
{
    return &g_array_index(self->old, RlsCallNode, node);
}

static const RlsCallPlace *get_place(const Rebuild *self, guint node)
{
    return self->tree->places->pdata[get_old(self, node)->place];
}

static gboolean is_code(const RlsCallPlace *place)
{
    return place->kind == RLS_CALL_OWN || place->kind == RLS_CALL_LIBRARY;
}

/* The new caller of an old node. Compiled code and waits stay below the frame that they were seen in. */
static guint find_host(const Rebuild *self, guint node)
{
    guint caller = get_old(self, node)->caller;
    return is_code(get_place(self, node)) ? self->hosts[caller] : self->copies[caller];
}

static void copy_node(Rebuild *self, guint node, guint host, gboolean is_folded)
{
    self->copies[node] = rls_call_tree_push(self->tree, host, get_old(self, node)->place);
    self->hosts[node] = is_folded ? host : self->copies[node];
}

static gboolean may_fold(const Rebuild *self, guint node)
{
    return get_place(self, node)->kind == RLS_CALL_LIBRARY &&
           get_place(self, get_old(self, node)->caller)->kind != RLS_CALL_OWN;
}

static void fold_helpers(RlsCallTree *tree)
{
    g_autofree gboolean *helpers = g_new(gboolean, tree->places->len);
    for (guint i = 0; i < tree->places->len; i++)
        helpers[i] = rls_frame_is_plumbing(
            &(RlsStackFrame){RLS_CODE_PYTHON, ((RlsCallPlace *)tree->places->pdata[i])->function});
    g_auto(Rebuild) self = start_rebuild(tree);
    for (guint node = 1; node < self.old->len; node++)
        copy_node(&self, node, find_host(&self, node),
                  helpers[get_old(&self, node)->place] && get_place(&self, node)->kind == RLS_CALL_LIBRARY);
}

/* The caller of the nearest node of that place from host up, or else host. The search passes only frames that
 * need not stay: from a library's frame those of libraries, and from any other those of the same function. */
static guint find_start_of_cycle(const RlsCallTree *tree, guint host, const RlsCallPlace *place)
{
    guint node = host;
    for (guint i = 0; i < LONGEST_CYCLE && node != RLS_CALL_ROOT; i++) {
        const RlsCallPlace *outer = rls_call_tree_get_place(tree, node);
        if (outer->kind != place->kind ||
            (place->kind != RLS_CALL_LIBRARY &&
             (outer->function != place->function || outer->file != place->file)))
            break;
        node = rls_call_tree_get_node(tree, node)->caller;
        if (outer == place)
            return node;
    }
    return host;
}

static void fold_recursion(RlsCallTree *tree)
{
    g_auto(Rebuild) self = start_rebuild(tree);
    for (guint node = 1; node < self.old->len; node++)
        copy_node(&self, node, find_start_of_cycle(tree, find_host(&self, node), get_place(&self, node)),
                  FALSE);
}

static void fold_chains(RlsCallTree *tree)
{
    g_autofree double *totals = rls_call_tree_add_up(tree),
                      *longest_callee = g_new0(double, tree->nodes->len);
    g_auto(Rebuild) self = start_rebuild(tree);
    for (guint node = 1; node < self.old->len; node++) {
        double *longest = &longest_callee[get_old(&self, node)->caller];
        *longest = fmax(*longest, is_code(get_place(&self, node)) ? totals[node] : 0);
    }
    for (guint node = 1; node < self.old->len; node++)
        copy_node(&self, node, find_host(&self, node),
                  may_fold(&self, node) && longest_callee[node] >= PASSING_SHARE * totals[node] &&
                      totals[node] >= PASSING_SHARE * totals[get_old(&self, node)->caller]);
}

void rls_call_tree_fold(RlsCallTree *self)
{
    fold_helpers(self);
    fold_recursion(self);
    fold_chains(self);
}

/* The rows that each node takes with what it calls. The caller frees the array. */
static guint *measure_heights(const RlsCallTree *tree, double least_share)
{
    g_autofree double *totals = rls_call_tree_add_up(tree);
    guint *heights = g_new0(guint, tree->nodes->len);
    for (guint node = tree->nodes->len - 1; node > RLS_CALL_ROOT; node--) {
        guint caller = rls_call_tree_get_node(tree, node)->caller;
        heights[node] += totals[node] >= least_share * *totals;
        heights[caller] = MAX(heights[caller], heights[node]);
    }
    return heights;
}

void rls_call_tree_limit_depth(RlsCallTree *tree, guint rows, double least_share)
{
    g_autofree guint *heights = measure_heights(tree, least_share), *depths = g_new0(guint, tree->nodes->len);
    if (heights[RLS_CALL_ROOT] <= rows)
        return;
    guint outer = MAX(rows / 3, 1);
    guint skipped =
        rls_call_tree_add_place(tree, &(RlsCallPlace){RLS_CALL_REMARK, RLS_SKIPPED_FRAMES, "", ""});
    g_auto(Rebuild) self = start_rebuild(tree);
    for (guint node = 1; node < self.old->len; node++) {
        guint host = find_host(&self, node);
        depths[node] = depths[get_old(&self, node)->caller] + 1;
        gboolean is_first = depths[node] == outer + 1 && outer + heights[node] > rows;
        gboolean is_next = depths[node] > outer && rls_call_tree_get_node(tree, host)->place == skipped &&
                           outer + 1 + heights[node] > rows;
        copy_node(&self, node, is_first ? rls_call_tree_push(tree, host, skipped) : host,
                  is_first || is_next);
    }
}
