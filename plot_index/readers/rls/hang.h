/* The stacks that the collector kept when a job's progress had stopped. */
#pragma once

#include "plot_index/model/summary.h"
#include "trace.pb-c.h"

/* Gives the part a row for each thread of the batch's Hang. is_cut_off is as in RlsHungThread. */
void rls_hang_add_rows(RlsPart *part, RlsSummary *summary, const Rls__Trace__Batch *batch,
                       gboolean is_cut_off);
