/* The lines and functions that changed between the two sides of a comparison. */
#pragma once

#include "report/tables/compare.h"

typedef struct {
    RlsDataset *dataset;
    const char *workload, *config;
    gint64 bar;   /* in the table "driving" */
    double steps; /* what its times are divided by */
} RlsCodeSide;

/* Adds the rows of one pair to the comparison's lines and functions, if both sides have stacks. whole is the
 * base's time, in seconds for one step. */
void rls_comparison_add_code(RlsComparison *self, const RlsCodeSide sides[2], double whole);
