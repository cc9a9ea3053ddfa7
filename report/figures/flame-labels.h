/* What the boxes of a flame graph say. */
#pragma once

#include "report/chart/labels.h"
#include "report/tables/table.h"

/* Adds to a table of rls_dataset_new_flame() the text column "label", such as "Remember.step (train.py:10)",
 * and its ever shorter forms "label_1" to "label_3", which may be empty. labels may be NULL. */
void rls_flame_add_labels(RlsTable *rows, RlsLabels *labels);
