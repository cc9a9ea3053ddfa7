/* The cost of one operation, a push and a pop, beside two ways to time a block by hand.
 *
 *     rls-prof -q --mode off,trace -- bench-operation
 *
 * Without rls-prof it measures the calls of a program that is not being recorded. "Wall" is what the job's
 * thread feels; "CPU" is the whole process's, which leaves out the collector. Each is the median of the
 * rounds, in which the contenders take turns. */
#include <stdio.h>
#include <stdlib.h>

#include "capture/channel/clock.h"
#include "rlscope.h"

enum {
    ROUNDS = 21,
    CALLS = 100000
};

static const char *const names[] = {"inference", "simulation", "update", "data_loading"};
static volatile int64_t sink;
static FILE *log_file;

static void with_rlscope(const char *name)
{
    rlscope_push_operation(name);
    rlscope_pop_operation();
}

/* The least that any timer built on the system's clock can cost. */
static void with_two_clock_reads(const char *name)
{
    int64_t start = rls_clock_read(CLOCK_MONOTONIC);
    sink += rls_clock_read(CLOCK_MONOTONIC) - start + *name;
}

static void with_chrome_json(const char *name)
{
    int64_t start = rls_clock_read(CLOCK_MONOTONIC), end = rls_clock_read(CLOCK_MONOTONIC);
    fprintf(log_file, "{\"ph\":\"X\",\"name\":\"%s\",\"ts\":%ld,\"dur\":%ld},\n", name, (long)start,
            (long)(end - start));
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, compare);
    return values[ROUNDS / 2];
}

int main(void)
{
    static struct {
        const char *name;
        void (*time_block)(const char *name);
        double wall[ROUNDS], cpu[ROUNDS];
    } rivals[] = {{"rlscope push and pop", with_rlscope},
                  {"two clock_gettime calls", with_two_clock_reads},
                  {"Chrome JSON by fprintf", with_chrome_json}};
    const size_t count = sizeof rivals / sizeof *rivals;
    log_file = fopen("/dev/null", "w");
    if (!log_file)
        return 1;
    rlscope_report_progress(0, ROUNDS);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t r = 0; r < count; r++) {
            int64_t wall = rls_clock_read(CLOCK_MONOTONIC), cpu = rls_clock_read(CLOCK_PROCESS_CPUTIME_ID);
            for (int i = 0; i < CALLS; i++)
                rivals[r].time_block(names[i % 4]);
            rivals[r].wall[round] = (double)(rls_clock_read(CLOCK_MONOTONIC) - wall) / CALLS;
            rlscope_await_dump();
            rivals[r].cpu[round] = (double)(rls_clock_read(CLOCK_PROCESS_CPUTIME_ID) - cpu) / CALLS;
        }
        rlscope_report_progress(round + 1, ROUNDS);
    }
    int enabled;
    rlscope_is_enabled(&enabled);
    printf("%-26s %9s %9s %12s\n", enabled ? "tracing" : "not tracing", "wall ns", "CPU ns", "CPU, x ours");
    for (size_t r = 0; r < count; r++)
        printf("%-26s %9.1f %9.1f %12.2f\n", rivals[r].name, median(rivals[r].wall), median(rivals[r].cpu),
               median(rivals[r].cpu) / median(rivals[0].cpu));
    return fclose(log_file) != 0;
}
