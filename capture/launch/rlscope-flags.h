/* The flags of RL-Scope's rls-prof, so that its users' command lines still run. */
#pragma once

#include "capture/launch/plan.h"

/* They are hidden from --help. The caller frees the array. */
GOptionEntry *rls_rlscope_flags_new_options(RlsPlan *plan);
/* After parsing. modes is the value of --mode, or NULL, and may be set. */
RlsExit rls_rlscope_flags_apply(RlsPlan *plan, char **modes);
