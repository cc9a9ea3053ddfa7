/* The stacks that one of our own trace files defines, under the numbers that the file gives them. */
#pragma once

#include "plot_index/model/stacks.h"
#include "trace.pb-c.h"

/* Higher numbers of texts, places and stacks count as never defined. */
#define RLS_MAX_STACK_NUMBER (1 << 22)

typedef struct RlsFileStacks RlsFileStacks;

/* Adds what it is given to stacks, which outlives it. */
RlsFileStacks *rls_file_stacks_new(RlsSummary *summary, RlsStacks *stacks);
void rls_file_stacks_free(RlsFileStacks *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsFileStacks, rls_file_stacks_free)

void rls_file_stacks_define(RlsFileStacks *self, const Rls__Trace__Stacks *definitions);
/* The summary's copy, or NULL for the number 0. FALSE if the file has not defined it. */
gboolean rls_file_stacks_find_text(const RlsFileStacks *self, guint32 number, const char **text);
/* The number in stacks. FALSE if the file has not defined the stack, or one of its frames. */
gboolean rls_file_stacks_find(const RlsFileStacks *self, guint32 number, guint32 *stack);
