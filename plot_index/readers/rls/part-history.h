/* Writes how a part changed over time: its steps, stretches, history and growth of memory. */
#pragma once

#include "plot_index/readers/rls/sums.h"

/* For sums of this time that more will be added to: does what writing would, if they have grown large. */
void rls_sums_make_room(RlsSums *sums, gint64 start_ns, gint64 end_ns);
/* First groups the steps and widens the grid, so that the rows stay within their limits. */
void rls_part_history_write(RlsSums *sums, RlsPart *part);

/* Where a slice of the sums begins, within the bounds of the part. */
gint64 rls_slice_get_start(const RlsSums *sums, gint64 slice, const RlsPart *part);
