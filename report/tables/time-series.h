/* Values over time, and how they are smoothed to what a figure can show. Times are seconds. */
#pragma once

#include <glib.h>

typedef struct {
    double start, end;
} RlsTimeSpan;

/* Stretches of about equal length in the order of time, each with one value in each channel. */
typedef struct {
    guint channels;
    GArray *spans;  /* RlsTimeSpan */
    GArray *values; /* double: stretch after stretch */
} RlsTimeSeries;

RlsTimeSeries *rls_time_series_new(guint channels);
void rls_time_series_free(RlsTimeSeries *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsTimeSeries, rls_time_series_free)

/* Appends a stretch, and returns its values, which are 0. They are valid until the next is added. */
double *rls_time_series_add(RlsTimeSeries *self, double start, double end);
double *rls_time_series_get(const RlsTimeSeries *self, guint stretch);

/* The length of a cycle that the values go through at least 8 times, such as rollout and update. Else 0. */
double rls_time_series_find_period(const RlsTimeSeries *self);

/* A point of a curve, which stands for the stretches from first up to end. */
typedef struct {
    double time;
    guint first, end;
    gboolean follows_gap;
} RlsCurvePoint;

/* RlsCurvePoint that lie at least pitch apart, and one more at each end of a run of stretches without a gap.
 * The caller frees the array. */
GArray *rls_time_series_list_points(const RlsTimeSeries *self, double pitch);

/* The values at those points, point after point. What changes faster than the points can show is filtered
 * out, so that it makes no false wave, and so is a cycle of that period, unless it is 0. The caller frees
 * them. */
double *rls_time_series_smooth(const RlsTimeSeries *self, const GArray *points, double period);
