/* The lines that open every screen of rls-top: which job it is, and in plain words all that is amiss. */
#pragma once

#include "report/top/groups.h"
#include "report/top/screen.h"

void rls_status_add_title(RlsScreen *screen, const RlsSnapshot *snapshot);
/* groups are those of the snapshot. */
void rls_status_add_notices(RlsScreen *screen, const RlsSnapshot *snapshot, const GPtrArray *groups);
