/* Between sums and the rows of a part. */
#pragma once

#include "plot_index/readers/rls/sums.h"

/* Moves what a timeline has put into the part, but for its bounds, to the sums. */
void rls_sums_take_part(RlsSums *self, RlsPart *part);

/* Fills a part that has its bounds and no rows. stacks, which may be NULL, are those that the sums refer to.
 * A process that was attached to gets its operations from them. */
void rls_sums_write_part(RlsSums *self, RlsStacks *stacks, gboolean is_attached, RlsPart *part);

static inline gint64 rls_sum_to_value(gint64 sum)
{
    return sum < 0 ? RLS_UNKNOWN : sum;
}
