/* Writes the stacks of one part of our own traces. It marks the waits of collectives, and reports samples
 * that could not be read. */
#pragma once

#include "plot_index/readers/rls/sums.h"

/* The stack to give a sample whose own could not be read. */
guint32 rls_stacks_get_unread(RlsStacks *stacks);
/* See rls_sums_write_part(). */
void rls_stack_times_write(const RlsSums *sums, RlsStacks *stacks, gboolean is_attached, RlsPart *part);
