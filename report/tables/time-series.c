#include "report/tables/time-series.h"

#include <math.h>

#define LEAST_CYCLES 8
/* Values that lie a period apart differ by at most this share of what they do at some shorter distance. */
#define REPEAT_SHARE 0.6
#define LEAST_SWING 0.02 /* of the values' size, for a cycle to matter */
#define POINT_SIGMA 0.8  /* of the filter, in distances between points */
#define PERIOD_SIGMA 0.4 /* and in periods, for cycles that are a little longer or shorter than most */
#define REACH_IN_SIGMAS 3.5

RlsTimeSeries *rls_time_series_new(guint channels)
{
    RlsTimeSeries self = {channels, g_array_new(FALSE, FALSE, sizeof(RlsTimeSpan)),
                          g_array_new(FALSE, TRUE, sizeof(double))};
    return g_memdup2(&self, sizeof self);
}

void rls_time_series_free(RlsTimeSeries *self)
{
    g_array_unref(self->spans);
    g_array_unref(self->values);
    g_free(self);
}

double *rls_time_series_get(const RlsTimeSeries *self, guint stretch)
{
    return &g_array_index(self->values, double, (gsize)stretch * self->channels);
}

double *rls_time_series_add(RlsTimeSeries *self, double start, double end)
{
    g_array_append_vals(self->spans, &(RlsTimeSpan){start, end}, 1);
    g_array_set_size(self->values, self->spans->len * self->channels);
    return rls_time_series_get(self, self->spans->len - 1);
}

static RlsTimeSpan get_span(const RlsTimeSeries *self, guint stretch)
{
    return g_array_index(self->spans, RlsTimeSpan, stretch);
}

/* Of a whole stretch. The first and the last are shorter. */
static double get_width(const RlsTimeSeries *self)
{
    double width = 0;
    for (guint i = 0; i < self->spans->len; i++)
        width = fmax(width, get_span(self, i).end - get_span(self, i).start);
    return width;
}

/* The mean distance between values that lie lag stretches apart. A trend hardly adds to that of a short lag.
 */
static double measure_difference(const RlsTimeSeries *self, guint lag)
{
    const double *values = rls_time_series_get(self, 0), *later = rls_time_series_get(self, lag);
    guint count = (self->spans->len - lag) * self->channels;
    double sum = 0;
    for (guint i = 0; i < count; i++)
        sum += (later[i] - values[i]) * (later[i] - values[i]);
    return sum / count;
}

double rls_time_series_find_period(const RlsTimeSeries *self)
{
    guint longest = self->spans->len / LEAST_CYCLES;
    if (longest < 2)
        return 0;
    double size = 0;
    for (guint i = 0; i < self->values->len; i++)
        size += pow(g_array_index(self->values, double, i), 2) / self->values->len;
    double before = measure_difference(self, 1), now = measure_difference(self, 2), greatest = before;
    for (guint lag = 2; lag <= longest; lag++) {
        double after = measure_difference(self, lag + 1);
        if (now < before && now <= after && now < REPEAT_SHARE * greatest &&
            greatest > LEAST_SWING * LEAST_SWING * size)
            return (lag + (before - after) / (before - 2 * now + after) / 2) * get_width(self);
        greatest = fmax(greatest, now);
        before = now;
        now = after;
    }
    return 0;
}

GArray *rls_time_series_list_points(const RlsTimeSeries *self, double pitch)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(RlsCurvePoint));
    double width = get_width(self);
    guint each = (guint)fmin(fmax(ceil(pitch / width), 1), self->spans->len);
    for (guint first = 0, end = 0; first < self->spans->len; first = end) {
        for (end = first + 1; end < self->spans->len &&
                              get_span(self, end).start - get_span(self, end - 1).end < 0.99 * width;)
            end++;
        RlsCurvePoint point = {get_span(self, first).start, first, MIN(first + each, end), first > 0};
        g_array_append_val(points, point);
        for (guint i = first; i < end; i += each) {
            guint last = MIN(i + each, end) - 1;
            point = (RlsCurvePoint){(get_span(self, i).start + get_span(self, last).end) / 2, i, last + 1};
            g_array_append_val(points, point);
        }
        point.time = get_span(self, end - 1).end;
        g_array_append_val(points, point);
    }
    return points;
}

/* Sets out to the mean of the stretches that touch the window. With a sigma, they are weighed by a normal
 * distribution about its middle. near is one of them. */
static void average(const RlsTimeSeries *self, guint near, RlsTimeSpan window, double sigma, double *out)
{
    guint first = near;
    while (first > 0 && get_span(self, first - 1).end > window.start)
        first--;
    double total = 0, middle = (window.start + window.end) / 2;
    for (guint i = first; i < self->spans->len && get_span(self, i).start < window.end; i++) {
        double from = fmax(get_span(self, i).start, window.start),
               to = fmin(get_span(self, i).end, window.end);
        double weight = sigma > 0
                            ? erf((to - middle) / sigma / G_SQRT2) - erf((from - middle) / sigma / G_SQRT2)
                            : to - from;
        for (guint channel = 0; weight > 0 && channel < self->channels; channel++)
            out[channel] += weight * rls_time_series_get(self, i)[channel];
        total += fmax(weight, 0);
    }
    for (guint channel = 0; channel < self->channels; channel++)
        out[channel] = total > 0 ? out[channel] / total : rls_time_series_get(self, near)[channel];
}

/* Each stretch gets the mean of one whole cycle, also at the ends: a run starts with a rollout and ends with
 * an update, which is no trend. */
static RlsTimeSeries *new_cycle_means(const RlsTimeSeries *self, double period)
{
    RlsTimeSeries *means = rls_time_series_new(self->channels);
    double opens = get_span(self, 0).start, closes = get_span(self, self->spans->len - 1).end;
    for (guint i = 0; i < self->spans->len; i++) {
        RlsTimeSpan span = get_span(self, i);
        double start = fmax(opens, fmin((span.start + span.end - period) / 2, closes - period));
        average(self, i, (RlsTimeSpan){start, start + period}, 0,
                rls_time_series_add(means, span.start, span.end));
    }
    return means;
}

double *rls_time_series_smooth(const RlsTimeSeries *self, const GArray *points, double period)
{
    g_autoptr(RlsTimeSeries) means = period > 0 ? new_cycle_means(self, period) : NULL;
    guint each = 0;
    for (guint i = 0; i < points->len; i++)
        each = MAX(each, g_array_index(points, RlsCurvePoint, i).end -
                             g_array_index(points, RlsCurvePoint, i).first);
    double sigma = fmax(each > 1 ? POINT_SIGMA * each * get_width(self) : 0, PERIOD_SIGMA * period);
    double *values = g_new0(double, (gsize)points->len * self->channels + 1), reach = REACH_IN_SIGMAS * sigma;
    for (guint i = 0; i < points->len; i++) {
        const RlsCurvePoint *point = &g_array_index(points, RlsCurvePoint, i);
        average(means ? means : self, point->first, (RlsTimeSpan){point->time - reach, point->time + reach},
                sigma, values + (gsize)i * self->channels);
    }
    return values;
}
