/* Simulated loops of "update", "store" and "act", read as the collector would read them. */
#include "capture/collector/memory-study.h"

enum {
    UPDATE,
    STORE,
    ACT,
    OPERATIONS,
    NOBODY = OPERATIONS
};

#define MB 1000000
#define CYCLES 400
#define READING_NS 2000

/* An operation takes churn in its first half and frees it in its last moment. It keeps kept, which it takes
 * evenly. */
typedef struct {
    gint64 length_ns, churn, kept;
} Operation;

typedef struct {
    const char *name;
    Operation operations[OPERATIONS];
    gint64 pause_ns; /* between readings, outside the bursts */
    int burst_cycles;
    int culprit;
} Case;

static const Case cases[] = {
    {"/short", {{300000}, {20000, 0, MB / 10}, {100000}}, 8000000, 20, STORE},
    {"/churn", {{3000000, 80 * MB}, {200000, 0, MB}, {100000}}, 8000000, 10, STORE},
    {"/churn-like-the-leak", {{30000000, MB}, {200000, 0, MB}, {100000}}, 3000000, 0, NOBODY},
    {"/long", {{500000000, 0, 5 * MB}, {200000}, {300000000, 50 * MB}}, 8000000, 0, UPDATE},
    {"/unmeasured", {{3000000}, {20000, 0, MB}, {100000}}, 8000000, 0, NOBODY},
    {"/two", {{300000, 0, MB}, {300000, 0, MB}, {100000}}, 8000000, 20, NOBODY},
    {"/freed-elsewhere", {{300000, 0, 50 * MB}, {300000, 0, MB}, {300000, 0, -50 * MB}}, 8000000, 20, STORE},
};

static gint64 find_gain(const Operation *operation, gint64 ns)
{
    double part = (double)ns / (double)operation->length_ns;
    return (gint64)((double)operation->kept * part + (double)operation->churn * MIN(2 * part, 1));
}

static void test_case(gconstpointer data)
{
    const Case *self = data;
    RlsTraceLabel labels[OPERATIONS] = {0};
    RlsMemoryStudy *study = rls_memory_study_new();
    gint64 ns = 1, bytes = 0, reading_ns = 1;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        for (const Operation *at = self->operations; at < self->operations + OPERATIONS; at++) {
            gint64 pause_ns = cycle < self->burst_cycles ? READING_NS : self->pause_ns;
            for (; reading_ns < ns + at->length_ns; reading_ns += pause_ns)
                rls_memory_study_add_reading(study, reading_ns, reading_ns + 1,
                                             bytes + find_gain(at, reading_ns - ns));
            rls_memory_study_enter(study, &labels[at - self->operations], ns);
            ns += at->length_ns;
            bytes += at->kept;
        }
    }
    const RlsTraceLabel *found = NULL;
    g_assert_cmpint(rls_memory_study_conclude(study, bytes, ns, &found) ? found - labels : NOBODY, ==,
                    self->culprit);
    rls_memory_study_free(study);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_case);
    return g_test_run();
}
