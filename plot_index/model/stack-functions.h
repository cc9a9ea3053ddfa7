/* The table of functions that follows from a part's stacks. */
#pragma once

#include "plot_index/model/stacks.h"

/* Adds a row for each thread, operation and function in the part's stack rows. frames holds the frame of each
 * of its places, in their order.
 *
 * Native code that Python called counts as that Python function's own time, so native functions get rows only
 * from stacks without Python. The waits of other threads than the lead are left out. */
void rls_stack_functions_write(RlsSummary *summary, RlsPart *part, const RlsStackFrame *const *frames);
