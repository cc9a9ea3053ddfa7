/* The main screen of rls-top: progress, the machines, a row for each group of processes, and the recent time
 * of one of them. */
#pragma once

#include "report/top/groups.h"
#include "report/top/screen.h"

/* Fills what is left of the screen's height. chosen is a place in groups, or negative for a log. */
void rls_overview_add(RlsScreen *screen, RlsSnapshot *snapshot, const GPtrArray *groups, int chosen);
