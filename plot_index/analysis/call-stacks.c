#include "plot_index/analysis/call-stacks-private.h"
#include "plot_index/analysis/int-map.h"
#include "plot_index/analysis/timeline.h"

/* Every event passes through here, so texts are looked at only for a stack or a time that is new. */
struct RlsCallStacks {
    const RlsCatalog *catalog;
    RlsStacks *stacks;
    RlsIntMap pushed;   /* 1 + the stack, by caller and label */
    GPtrArray *waits;   /* by stack: the cause, if its innermost function is a known wait */
    RlsIntMap contexts; /* a number from 1, by all of a key but its stack */
    RlsIntMap places;   /* in times, counted from 1, by context and stack */
    GArray *times;      /* RlsStackTime */
    gint64 left_out;
};

RlsCallStacks *rls_call_stacks_new(const RlsCatalog *catalog)
{
    if (!catalog->frames)
        return NULL;
    RlsCallStacks *self = g_new(RlsCallStacks, 1);
    *self = (RlsCallStacks){catalog, rls_stacks_new(catalog->summary), .waits = g_ptr_array_new(),
                            .times = g_array_new(FALSE, FALSE, sizeof(RlsStackTime))};
    return self;
}

void rls_call_stacks_free(RlsCallStacks *self)
{
    g_array_unref(self->times);
    rls_int_map_clear(&self->places);
    rls_int_map_clear(&self->contexts);
    g_ptr_array_unref(self->waits);
    rls_int_map_clear(&self->pushed);
    rls_stacks_free(self->stacks);
    g_free(self);
}

guint32 rls_call_stacks_push(RlsCallStacks *self, guint32 caller, guint32 label)
{
    guint64 key = (guint64)caller << 32 | self->catalog->infos[label].name;
    guint32 known = rls_int_map_get(&self->pushed, key);
    if (known)
        return known - 1;
    const RlsLabelFrame *called = &self->catalog->frames[label];
    guint32 stack = rls_stacks_push(self->stacks, caller, &called->frame);
    if (self->pushed.used < 2 * RLS_MAX_STACKS)
        rls_int_map_set(&self->pushed, key, stack + 1);
    if (called->wait && stack != caller) {
        g_ptr_array_set_size(self->waits, (int)MAX(self->waits->len, stack + 1));
        self->waits->pdata[stack] = (gpointer)called->wait;
    }
    return stack;
}

static const char *get_wait(const RlsCallStacks *self, guint32 stack, guint category)
{
    if (category != self->catalog->blocked)
        return NULL;
    return stack < self->waits->len && self->waits->pdata[stack] ? self->waits->pdata[stack]
                                                                 : RLS_WAIT_UNKNOWN;
}

void rls_call_stacks_add(RlsCallStacks *self, const RlsCallStackKey *key, gint64 ns)
{
    G_STATIC_ASSERT(RLS_MAX_LABELS + 2 < 1 << 22 && RLS_MAX_CATEGORIES < 1 << 8);
    guint64 context_key =
        (guint64)key->rank << 31 | key->operation << 9 | key->category << 1 | !!key->is_lead;
    guint64 context = rls_int_map_get(&self->contexts, context_key);
    if (!context)
        rls_int_map_set(&self->contexts, context_key, context = self->contexts.used + 1);
    guint32 stack = key->stack, place = rls_int_map_get(&self->places, context << 32 | stack);
    if (!place && stack != RLS_NO_STACK && self->times->len >= RLS_MAX_CALL_STACK_TIMES) {
        self->left_out++;
        stack = RLS_NO_STACK;
        place = rls_int_map_get(&self->places, context << 32);
    }
    if (!place) {
        RlsStackTime time = {key->thread,
                             self->catalog->labels[key->operation].name,
                             self->catalog->categories->pdata[key->category],
                             get_wait(self, stack, key->category),
                             .stack = stack,
                             .is_lead = key->is_lead,
                             .samples = RLS_UNKNOWN};
        rls_int_map_set(&self->places, context << 32 | stack,
                        place = g_array_append_val(self->times, time)->len);
    }
    RlsStackTime *time = &g_array_index(self->times, RlsStackTime, place - 1);
    time->ns = rls_add_times(time->ns, ns);
}

void rls_call_stacks_write(RlsCallStacks *self, RlsPart *part)
{
    for (guint i = 0; i < self->times->len; i++)
        rls_stacks_add(self->stacks, &g_array_index(self->times, RlsStackTime, i));
    rls_stacks_write(self->stacks, part, FALSE);
    if (self->left_out)
        rls_summary_add_problem(
            self->catalog->summary, part->path, NULL, "too-many-stacks", self->left_out,
            "there are more than %d distinct stacks over all threads and operations, so later "
            "ones are not known",
            RLS_MAX_CALL_STACK_TIMES);
}
