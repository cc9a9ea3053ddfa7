/* The stacks that one of our own trace files defines, under the numbers that the file gives them. */
#pragma once

#include "plot_index/model/stacks.h"
#include "trace.pb-c.h"

/* Higher numbers of texts, places and stacks count as never defined. */
#define RLS_MAX_STACK_NUMBER (1 << 22)

typedef struct RlsStackTable RlsStackTable;

/* Adds what it is given to stacks, which outlives it. */
RlsStackTable *rls_stack_table_new(RlsSummary *summary, RlsStacks *stacks);
void rls_stack_table_free(RlsStackTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsStackTable, rls_stack_table_free)

void rls_stack_table_define(RlsStackTable *self, const Rls__Trace__Stacks *definitions);
/* The number in stacks. FALSE if the file has not defined the stack, or one of its frames. */
gboolean rls_stack_table_find(const RlsStackTable *self, guint32 number, guint32 *stack);
