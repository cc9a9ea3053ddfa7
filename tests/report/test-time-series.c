/* Smoothing, on loops whose true share of rollout is known. */
#include <math.h>

#include "report/tables/time-series.h"

#define STRETCHES 1000
#define PITCH 6

/* The time spent in rollout up to then, if each cycle starts with one of that share. */
static double add_up_rollouts(double time, double period, double share)
{
    double begun = floor(time / period) * period;
    return begun * share + fmin(time - begun, period * share);
}

/* Stretches of 1 s. The share of rollout is 30%, and from the time change on it is 60%. */
static RlsTimeSeries *new_loop(double period, double change)
{
    RlsTimeSeries *series = rls_time_series_new(1);
    for (guint i = 0; i < STRETCHES; i++) {
        double share = i < change ? 0.3 : 0.6;
        *rls_time_series_add(series, i, i + 1) =
            add_up_rollouts(i + 1, period, share) - add_up_rollouts(i, period, share);
    }
    return series;
}

/* The greatest error of the smoothed points from one time to another. */
static double measure_error(const RlsTimeSeries *series, double from, double to, double truth)
{
    g_autoptr(GArray) points = rls_time_series_list_points(series, PITCH);
    g_autofree double *values = rls_time_series_smooth(series, points, rls_time_series_find_period(series));
    double error = 0;
    for (guint i = 0; i < points->len; i++) {
        double time = g_array_index(points, RlsCurvePoint, i).time;
        error = fmax(error, time >= from && time <= to ? fabs(values[i] - truth) : 0);
    }
    return error;
}

/* Among them are periods close to the pitch and to its multiples, which beat against plain averages. */
static void test_a_steady_loop_is_level(void)
{
    static const double periods[] = {0.013, 0.41, 1.37, 2.1, 2.9, 5.8, 6.1, 6.3, 11.7, 12.4, 30, 77.7, 120};
    for (guint i = 0; i < G_N_ELEMENTS(periods); i++) {
        g_autoptr(RlsTimeSeries) series = new_loop(periods[i], INFINITY);
        if (measure_error(series, 0, STRETCHES, 0.3) > 0.03)
            g_test_fail_printf("a period of %g errs by %g", periods[i],
                               measure_error(series, 0, STRETCHES, 0.3));
    }
}

static void test_a_true_change_stays(void)
{
    g_autoptr(RlsTimeSeries) series = new_loop(20, 500);
    g_assert_cmpfloat_with_epsilon(rls_time_series_find_period(series), 20, 0.5);
    g_assert_cmpfloat(measure_error(series, 0, 470, 0.3), <, 0.01);
    g_assert_cmpfloat(measure_error(series, 530, STRETCHES, 0.6), <, 0.01);
}

static void test_few_cycles_noise_and_trends_have_no_period(void)
{
    g_autoptr(RlsTimeSeries) few = new_loop(200, INFINITY), noise = rls_time_series_new(1);
    g_assert_cmpfloat(rls_time_series_find_period(few), ==, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; i < STRETCHES; i++)
        *rls_time_series_add(noise, i, i + 1) = i / 500.0 + g_rand_double(random);
    g_assert_cmpfloat(rls_time_series_find_period(noise), ==, 0);
}

static void test_a_gap_breaks_the_curve(void)
{
    g_autoptr(RlsTimeSeries) series = rls_time_series_new(1);
    for (guint i = 0; i < 4; i++)
        *rls_time_series_add(series, i + (i > 1) * 10, i + (i > 1) * 10 + 1) = i;
    g_autoptr(GArray) points = rls_time_series_list_points(series, 0.1);
    g_autofree double *values = rls_time_series_smooth(series, points, 0);
    static const double times[] = {0, 0.5, 1.5, 2, 12, 12.5, 13.5, 14}, expected[] = {0, 0, 1, 1, 2, 2, 3, 3};
    g_assert_cmpuint(points->len, ==, G_N_ELEMENTS(times));
    for (guint i = 0; i < G_N_ELEMENTS(times); i++) {
        g_assert_cmpfloat(g_array_index(points, RlsCurvePoint, i).time, ==, times[i]);
        g_assert_cmpint(g_array_index(points, RlsCurvePoint, i).follows_gap, ==, i == 4);
        g_assert_cmpfloat(values[i], ==, expected[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/time-series/steady", test_a_steady_loop_is_level);
    g_test_add_func("/time-series/change", test_a_true_change_stays);
    g_test_add_func("/time-series/no-period", test_few_cycles_noise_and_trends_have_no_period);
    g_test_add_func("/time-series/gap", test_a_gap_breaks_the_curve);
    return g_test_run();
}
