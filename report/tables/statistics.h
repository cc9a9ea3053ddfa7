/* Means over repetitions, and how sure they are. */
#pragma once

#include <glib.h>

/* Start it as {0}. */
typedef struct {
    guint count;
    double mean, squares; /* the sum of squared deviations */
} RlsSample;

void rls_sample_add(RlsSample *self, double value);
/* The sample standard deviation; NaN below two values. */
double rls_sample_get_deviation(const RlsSample *self);
/* Half the width of Welch's 95% interval for the difference of two means; NaN below two values each. */
double rls_sample_get_margin(const RlsSample *a, const RlsSample *b);
