/* Writes how a part changed over time: its steps, stretches, history and growth of memory. */
#pragma once

#include "plot_index/readers/rls/sums.h"

/* First groups the steps and widens the grid, so that the rows stay within their limits. */
void rls_part_history_write(RlsSums *sums, RlsPart *part);

/* Where a slice of the sums begins, within the bounds of the part. */
gint64 rls_slice_get_start(const RlsSums *sums, gint64 slice, const RlsPart *part);
