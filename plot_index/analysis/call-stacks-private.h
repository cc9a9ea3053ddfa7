/* The stacks of one part of a trace whose activities are calls of functions, and the time that each held. */
#pragma once

#include "plot_index/analysis/catalog-private.h"

/* Past so many distinct stacks of a thread, operation and category, further time has no stack. */
#define RLS_MAX_CALL_STACK_TIMES 1000000

typedef struct RlsCallStacks RlsCallStacks;

/* Time that a thread spent in one stack. */
typedef struct {
    guint rank;
    const char *thread;
    guint32 operation, stack; /* a label, and a result of rls_call_stacks_push() */
    guint category;
    gboolean is_lead;
} RlsCallStackKey;

/* NULL unless the catalog has frames. */
RlsCallStacks *rls_call_stacks_new(const RlsCatalog *catalog);
void rls_call_stacks_free(RlsCallStacks *self);

/* The stack in which caller, which may be RLS_NO_STACK, calls the label's function. */
guint32 rls_call_stacks_push(RlsCallStacks *self, guint32 caller, guint32 label);
void rls_call_stacks_add(RlsCallStacks *self, const RlsCallStackKey *key, gint64 ns);
void rls_call_stacks_write(RlsCallStacks *self, RlsPart *part);
