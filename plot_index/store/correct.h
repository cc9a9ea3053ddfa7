/* Takes the calibrated cost of recording out of a run's cells. */
#pragma once

#include "plot_index/store/db.h"

/* Sets corrected_ns in the cells of every run that has costs, and lists in the table "deductions" what each
 * source of overhead gave up. A cell gives no more than it has. */
void rls_correct_cells(RlsDb *db);
/* How many events of a part have a cost of that kind: "operations", "hooks" or "cuda". */
gint64 rls_correct_count_events(RlsDb *db, gint64 part, const char *kind);
