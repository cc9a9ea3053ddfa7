/* Takes the frames that say little out of a tree of calls.
 *
 * What a folded frame calls in Python moves up to its caller. The frame itself remains as the innermost of
 * the stacks that end in it, so time is never given to a function that did not spend it. */
#pragma once

#include "report/tables/call-tree.h"

/* Stands for the frames that rls_call_tree_limit_depth() has folded. */
#define RLS_SKIPPED_FRAMES "(more frames)"

/* Folds recursion, libraries' private helpers and wrappers, and library frames that only pass their time on.
 * Own frames stay, and so does the first public function of a library below each. */
void rls_call_tree_fold(RlsCallTree *self);
/* Folds the middle of the stacks that are more than rows deep, their operation included. Nodes that have less
 * than that share of the time do not count. */
void rls_call_tree_limit_depth(RlsCallTree *tree, guint rows, double least_share);
