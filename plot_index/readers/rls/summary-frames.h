/* Between sums and the frames of a trace that hold summaries. */
#pragma once

#include "plot_index/readers/rls/file-stacks.h"
#include "plot_index/readers/rls/frames.h"
#include "plot_index/readers/rls/sums.h"

#define RLS_PROBLEM_DAMAGED_SUMMARY "damaged-summary"
#define RLS_DAMAGED_SUMMARY "a summary is damaged, and its time shows as Untraced"

typedef struct RlsSummaryWriter RlsSummaryWriter;

/* Writes the summaries of one file, so each defines only what is new. stacks outlives it. */
RlsSummaryWriter *rls_summary_writer_new(const RlsStacks *stacks);
void rls_summary_writer_free(RlsSummaryWriter *self);
/* batch has its times and a summary, and gets the grid and the definitions. */
RlsHeldFrame *rls_summary_writer_pack(RlsSummaryWriter *self, const RlsSums *sums,
                                      const Rls__Trace__Batch *batch);

/* Adds a summary to the sums of the time before it. numbers holds its definitions and those of the summaries
 * before it. FALSE, and nothing is added, if tables is NULL or damaged. */
gboolean rls_sums_add_summary(RlsSums *self, const Rls__Trace__Batch *batch, const Rls__Trace__Events *tables,
                              const RlsFileStacks *numbers);
