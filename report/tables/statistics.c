#include "report/tables/statistics.h"

#include <math.h>

void rls_sample_add(RlsSample *self, double value)
{
    double step = value - self->mean;
    self->mean += step / ++self->count;
    self->squares += step * (value - self->mean);
}

double rls_sample_get_deviation(const RlsSample *self)
{
    return self->count < 2 ? NAN : sqrt(self->squares / (self->count - 1));
}

/* The t for which Student's distribution has 95% between -t and t. With t = sqrt(n) tan(x), the density of x
 * is proportional to cos(x)^(n - 1): smooth, on a finite range. */
static double student_95(double freedom)
{
    enum {
        STEPS = 1000
    };
    double width = fmin(G_PI / 2, 8 / sqrt(freedom)) / STEPS;
    double areas[STEPS + 1] = {0};
    for (int i = 0; i < STEPS; i++)
        areas[i + 1] = areas[i] + pow(cos((i + 0.5) * width), freedom - 1);
    double wanted = 0.95 * areas[STEPS];
    int i = 0;
    while (i + 1 < STEPS && areas[i + 1] < wanted)
        i++;
    return sqrt(freedom) * tan((i + (wanted - areas[i]) / (areas[i + 1] - areas[i])) * width);
}

double rls_sample_get_margin(const RlsSample *a, const RlsSample *b)
{
    if (a->count < 2 || b->count < 2)
        return NAN;
    double first = a->squares / (a->count - 1) / a->count, second = b->squares / (b->count - 1) / b->count;
    double variance = first + second;
    if (variance == 0)
        return 0;
    double freedom =
        variance * variance / (first * first / (a->count - 1) + second * second / (b->count - 1));
    return student_95(freedom) * sqrt(variance);
}
