#include <glib.h>

#include "capture/collector/wakeup-cost.h"

/* Each wait follows work_us of work, and adds unseen_us to the exact clock alone. Returns the estimate. */
static double run(RlsWakeupCost *waking, int64_t waits, int64_t work_us, int64_t unseen_us)
{
    rls_wakeup_cost_update(waking, waking->cpu_ns + waits * (work_us + unseen_us) * 1000,
                           waking->ticked_ns + waits * work_us * 1000, waits);
    return (double)waking->each_ns / 1000;
}

static RlsWakeupCost begin(void)
{
    RlsWakeupCost waking = {0};
    g_assert_cmpfloat(run(&waking, 5000, 100, 3), ==, 0); /* what came before the recording */
    return waking;
}

static void test_only_many_and_frequent_waits_count(void)
{
    RlsWakeupCost waking = begin();
    g_assert_cmpfloat(run(&waking, 600, 100, 10), ==, 0);
    g_assert_cmpfloat(run(&waking, 600, 50000, 400), ==, 0);
    g_assert_cmpfloat(run(&waking, 600, 100, 14), ==, 12);
    g_assert_cmpfloat(run(&waking, 0, 0, 0), ==, 12);
}

static void test_the_estimate_is_bounded(void)
{
    RlsWakeupCost ahead = begin(), behind = begin();
    g_assert_cmpfloat(run(&ahead, 2000, 100, 500), ==, 30);
    g_assert_cmpfloat(run(&behind, 2000, 100, -5), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/waking/evidence", test_only_many_and_frequent_waits_count);
    g_test_add_func("/waking/bounds", test_the_estimate_is_bounded);
    return g_test_run();
}
