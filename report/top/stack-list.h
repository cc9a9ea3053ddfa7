/* Where every thread stands, with equal stacks grouped. */
#pragma once

#include "report/top/groups.h"
#include "report/top/screen.h"

/* It may be longer than the screen is high. */
void rls_stack_list_add(RlsScreen *screen, RlsSnapshot *snapshot, const GPtrArray *groups);
