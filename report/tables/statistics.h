/* Means over repetitions, and how sure they are. */
#pragma once

#include <glib.h>

/* Start it as {0}. */
typedef struct {
    guint count;
    double mean, squares; /* the sum of squared deviations */
} RlsSample;

RlsSample rls_sample_from(gint64 count, double mean, double deviation);
void rls_sample_add(RlsSample *self, double value);
/* Adds zeros until there are count values. */
void rls_sample_pad_with_zeros(RlsSample *self, guint count);
/* The sample standard deviation; NaN below two values. */
double rls_sample_get_deviation(const RlsSample *self);
/* Half the width of Welch's 95% interval for the difference of two means; NaN below two values each. */
double rls_sample_get_margin(const RlsSample *a, const RlsSample *b);

/* Both take at least one double, and overwrite them. */
double rls_find_median(GArray *numbers);
/* The median's standard error, from the median absolute deviation; NaN for one number. */
double rls_find_median_error(GArray *numbers);
