/* The frames that rls-export adds to a stack, so that other tools show all that rls knows of it and rls can
 * read it back. Each has one of these words in place of a file, as in "rollout (operation)". */
#pragma once

/* Before the real frames, in this order. Only the operation is always there. */
#define RLS_MARK_PROCESS "process"
#define RLS_MARK_THREAD "thread"
#define RLS_MARK_OPERATION "operation"
/* After them, in this order. The category has no mark if it is Blocked after a wait, or Python without one.
 */
#define RLS_MARK_WAIT "wait"
#define RLS_MARK_CATEGORY "category"
