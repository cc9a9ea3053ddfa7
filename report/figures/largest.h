/* How a figure keeps to its size: it shows the largest rows, and says so. */
#pragma once

#include "report/tables/table.h"

typedef struct {
    /* The columns that tell apart what is counted, from the outermost in: workload, config, process. */
    const char *const *keys;
    const char *noun; /* for what is counted: "process" */
    const char *size; /* the column whose values, without their signs, add up to the size of each */
    guint limit;
    /* May be NULL. A text column: what it names in the last of the keys counts as the largest. */
    const char *favoured;
} RlsRowLimit;

/* Replaces *rows with those of the largest groups, in their old order, if there are more than the limit. It
 * then adds a sentence to note, such as "Shows the 24 largest of 20,000 processes."
 *
 * The groups that share all keys but the last take turns: the largest process of each config is kept before
 * the second largest of any. */
void rls_figure_keep_largest(RlsTable **rows, const RlsRowLimit *limit, GString *note);
