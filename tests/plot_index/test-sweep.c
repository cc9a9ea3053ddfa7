/* The sweep against RL-Scope's own test cases, and against an oracle that applies the rules to every instant.
 */
#include <string.h>

#include "plot_index/analysis/timeline.h"

typedef struct {
    guint track;
    RlsRole role;
    const char *name; /* of an activity or a sample: its category too */
    gint64 start, end;
    guint flags;
} Interval;

enum {
    THREADS = 4,
    STREAM = THREADS,
    TRACKS = THREADS + 2,
    /* The oracle's traces last for so many ticks, of which four make a millisecond. */
    TICKS = 60,
    TICK = 250000,
    LENGTH = TICKS * TICK
};

/* Splits into two parts at cut, if that is known. */
static RlsSummary *sweep(const Interval *intervals, guint count, gsize memory, gint64 cut)
{
    RlsSummary *summary = rls_summary_new();
    g_autoptr(RlsTimeline) timeline = rls_timeline_new(summary, "trace", memory);
    for (guint i = 0; i < TRACKS; i++)
        rls_timeline_add_track(timeline, "track", 0);
    for (guint i = 0; i < count; i++) {
        const Interval *in = &intervals[i];
        gboolean has_category = in->role == RLS_ROLE_ACTIVITY || in->role == RLS_ROLE_SAMPLE;
        guint32 label = rls_timeline_add_label(timeline, in->name, in->role, has_category ? in->name : NULL);
        rls_timeline_get_label(timeline, label)->flags = in->flags;
        rls_timeline_add(timeline, &(RlsEvent){in->start, in->end, label, in->track, .order = i});
    }
    for (guint i = 0; i < (cut == RLS_UNKNOWN ? 1 : 2); i++) {
        RlsPart *part = rls_summary_add_part(summary, "trace", "test", RLS_GRADE_RAW, RLS_GROUP_FILE);
        if (cut != RLS_UNKNOWN) {
            part->start_ns = i ? cut : 0;
            part->end_ns = i ? LENGTH : cut;
        }
        rls_timeline_add_part(timeline, 0, part);
    }
    g_assert_true(rls_timeline_summarise(timeline, NULL));
    return summary;
}

/* NULL matches anything. */
static gint64 time_in(const RlsPart *part, const char *operation, const char *category, const char *resource)
{
    const GArray *cells = part->rows[RLS_ROWS_CELLS];
    gint64 ns = 0;
    for (guint i = 0; cells && i < cells->len; i++) {
        const RlsCell *cell = &g_array_index(cells, RlsCell, i);
        if ((!operation || g_str_equal(operation, cell->operation)) &&
            (!category || g_str_equal(category, cell->category)) &&
            (!resource || g_str_equal(resource, cell->resource)))
            ns += cell->ns;
    }
    return ns;
}

/* RL-Scope's sets A, B and C, as our three dimensions. Times are in half seconds. */
#define A(start, end)                                                \
    {                                                                \
        0, RLS_ROLE_OPERATION, "A", (gint64)(2 * (start)), 2 * (end) \
    }
#define B(start, end)                                     \
    {                                                     \
        0, RLS_ROLE_ACTIVITY, "B", 2 * (start), 2 * (end) \
    }
#define C(start, end)                                        \
    {                                                        \
        STREAM, RLS_ROLE_KERNEL, "C", 2 * (start), 2 * (end) \
    }
#define OP(name, start, end)                    \
    {                                           \
        0, RLS_ROLE_OPERATION, name, start, end \
    }
#define SWEEP(intervals) sweep(intervals, G_N_ELEMENTS(intervals), 1 << 20, RLS_UNKNOWN)

static gint64 region(const RlsSummary *summary, const char *sets)
{
    return time_in(summary->parts->pdata[0], strchr(sets, 'A') ? "A" : RLS_NO_OPERATION,
                   strchr(sets, 'B') ? "B" : RLS_UNTRACED, strchr(sets, 'C') ? RLS_CPU_GPU : RLS_CPU) /
           2;
}

/* "A2 AB1": the exclusive seconds of each region. */
static void expect_regions(RlsSummary *swept, const char *wanted)
{
    g_autoptr(RlsSummary) summary = swept;
    g_auto(GStrv) regions = g_strsplit(wanted, " ", -1);
    for (guint i = 0; regions[i]; i++)
        g_assert_cmpint(region(summary, regions[i]), ==, regions[i][strlen(regions[i]) - 1] - '0');
}

static void test_overlaps(void)
{
    const Interval one[] = {A(3, 7), A(8, 10), B(1, 4), B(6, 9), C(2, 5), C(7, 8), C(11, 12)};
    const Interval two[] = {A(3, 4), A(3.5, 7), A(8, 10), B(1, 4), B(6, 9),
                            C(2, 3), C(3, 4),   C(4, 5),  C(7, 8), C(11, 12)};
    const Interval three[] = {A(3, 5), A(4, 6)};
    const Interval four[] = {A(1, 6), A(2, 6), A(3, 7), A(4, 6), B(4, 5)};
    expect_regions(SWEEP(one), "A2 B1 C1 AB2 AC1 BC2 ABC1 1");
    expect_regions(SWEEP(two), "A2 AB2 AC1 ABC1");
    expect_regions(SWEEP(three), "A3");
    expect_regions(SWEEP(four), "A5 AB1");
}

/* owners names the operation of each unit of time. */
static void expect_owners(const Interval *intervals, guint count, const char *owners)
{
    for (guint cut = 1; cut <= strlen(owners); cut++) {
        g_autoptr(RlsSummary) summary = sweep(intervals, count, 1 << 20, cut);
        for (guint i = 0; i < count; i++) {
            gint64 wanted = 0;
            for (guint t = 0; t < cut; t++)
                wanted += owners[t] == *intervals[i].name;
            g_assert_cmpint(time_in(summary->parts->pdata[0], intervals[i].name, NULL, NULL), ==, wanted);
        }
    }
}

static void test_nesting(void)
{
    const Interval five[] = {OP("1", 0, 5), OP("2", 1, 4), OP("3", 2, 3), OP("4", 5, 8), OP("5", 6, 7)};
    const Interval six[] = {OP("1", 0, 5), OP("2", 1, 2), OP("3", 3, 4)};
    expect_owners(five, G_N_ELEMENTS(five), "12321454");
    expect_owners(six, G_N_ELEMENTS(six), "12131");
}

static void test_samples(void)
{
    const Interval intervals[] = {OP("A", 0, 1100),
                                  {0, RLS_ROLE_ACTIVITY, RLS_CUDA, 1000, 1100},
                                  {0, RLS_ROLE_SAMPLE, RLS_PYTHON, 10, 11},
                                  {0, RLS_ROLE_SAMPLE, RLS_BACKEND, 20, 22},
                                  {0, RLS_ROLE_SAMPLE, RLS_BLOCKED, 500, 600},
                                  {1, RLS_ROLE_SAMPLE, RLS_SIMULATOR, 400, 440},
                                  {1, RLS_ROLE_SAMPLE, RLS_SIMULATOR, 510, 540},
                                  {2, RLS_ROLE_SAMPLE, RLS_SIMULATOR, 520, 550},
                                  {0, RLS_ROLE_SAMPLE, RLS_NATIVE, 1050, 1099}};
    g_autoptr(RlsSummary) summary = SWEEP(intervals);
    g_assert_cmpint(time_in(summary->parts->pdata[0], "A", RLS_PYTHON, RLS_CPU), ==, 300);
    g_assert_cmpint(time_in(summary->parts->pdata[0], "A", RLS_BACKEND, RLS_CPU), ==, 600);
    g_assert_cmpint(time_in(summary->parts->pdata[0], "A", RLS_SIMULATOR, RLS_CPU), ==, 40);
    g_assert_cmpint(time_in(summary->parts->pdata[0], "A", RLS_BLOCKED, RLS_IDLE), ==, 60);
    g_assert_cmpint(time_in(summary->parts->pdata[0], "A", RLS_CUDA, RLS_CPU), ==, 100);
}

static void test_blocked_samples_are_no_work(void)
{
    const Interval intervals[] = {OP("listen", 0, 1000),
                                  {0, RLS_ROLE_SAMPLE, RLS_BLOCKED, 2, 1000},
                                  {1, RLS_ROLE_OPERATION, "train", 0, 900},
                                  {1, RLS_ROLE_SAMPLE, RLS_BACKEND, 10, 20}};
    g_autoptr(RlsSummary) summary = SWEEP(intervals);
    g_assert_cmpint(time_in(summary->parts->pdata[0], "train", RLS_BACKEND, NULL), ==, 900);
    g_assert_cmpint(time_in(summary->parts->pdata[0], "listen", RLS_BLOCKED, NULL), ==, 100);
}

/* Thread i is in an operation for 3 ns from 2 i on. The threads rank in their order, so each loses its first
 * nanosecond to the one before. */
static void test_thousands_of_threads(void)
{
    const guint threads = 10000;
    g_autoptr(RlsSummary) summary = rls_summary_new();
    g_autoptr(RlsTimeline) timeline = rls_timeline_new(summary, "trace", 1 << 20);
    for (gint64 i = 0; i < threads; i++) {
        g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT, i);
        rls_timeline_add(timeline,
                         &(RlsEvent){2 * i, 2 * i + 3,
                                     rls_timeline_add_label(timeline, name, RLS_ROLE_OPERATION, NULL),
                                     rls_timeline_add_track(timeline, name, 0)});
    }
    RlsPart *part = rls_summary_add_part(summary, "trace", "test", RLS_GRADE_RAW, RLS_GROUP_FILE);
    rls_timeline_add_part(timeline, 0, part);
    g_assert_true(rls_timeline_summarise(timeline, NULL));
    const GArray *cells = part->rows[RLS_ROWS_CELLS];
    g_assert_cmpuint(cells->len, ==, threads);
    for (guint i = 0; i < threads; i++) {
        const RlsCell *cell = &g_array_index(cells, RlsCell, i);
        g_assert_cmpint(cell->ns, ==, g_str_equal(cell->operation, "0") ? 3 : 2);
    }
}

static void test_percentiles(void)
{
    Interval intervals[1000];
    for (gint64 i = 0; i < 1000; i++)
        intervals[i] = (Interval)OP("A", i * 1000000, i * 1000000 + (i + 1) * 1000);
    g_autoptr(RlsSummary) summary = SWEEP(intervals);
    const RlsOperation *row =
        (RlsOperation *)((RlsPart *)summary->parts->pdata[0])->rows[RLS_ROWS_OPERATIONS]->data;
    g_assert_cmpint(row->count, ==, 1000);
    g_assert_cmpfloat_with_epsilon(row->p50_ns / 500e3, 1, 0.016);
    g_assert_cmpfloat_with_epsilon(row->p99_ns / 990e3, 1, 0.016);
}

/* The oracle */

static const char *const operations[] = {RLS_NO_OPERATION, "a", "b", "c"};
static const char *const categories[] = {RLS_CUDA,   RLS_BACKEND, RLS_SIMULATOR, "Mine",      RLS_GPU_WAIT,
                                         RLS_NATIVE, RLS_PYTHON,  RLS_BLOCKED,   RLS_UNTRACED};
static const char *const resources[] = {RLS_CPU, RLS_CPU_GPU, RLS_IDLE, RLS_GPU};
enum {
    GPU_WAIT = 4,
    NATIVE = 5,
    PYTHON = 6,
    BLOCKED = 7,
    UNTRACED = 8
};

static const Interval *innermost(const GArray *trace, guint track, RlsRole role, gint64 t)
{
    const Interval *best = NULL;
    for (guint i = 0; i < trace->len; i++) {
        const Interval *in = &g_array_index(trace, Interval, i);
        if (in->track == track && in->role == role && in->start <= t && t < in->end &&
            (!best || in->start > best->start || (in->start == best->start && in->end <= best->end)))
            best = in;
    }
    return best;
}

static guint place_of(const char *name, const char *const *names)
{
    guint at = 0;
    while (names[at] != name)
        at++;
    return at;
}

static guint category_at(const GArray *trace, guint track, gint64 t, gboolean gpu)
{
    const Interval *in = innermost(trace, track, RLS_ROLE_ACTIVITY, t);
    return !in ? UNTRACED : gpu && in->flags & RLS_LABEL_COPY ? GPU_WAIT : place_of(in->name, categories);
}

/* Whether, at t, an event of the track starts or its innermost activity ends. */
static gboolean changes_at(const GArray *trace, guint track, gint64 t)
{
    const Interval *before = innermost(trace, track, RLS_ROLE_ACTIVITY, t - 1);
    gboolean changes = before && before->end == t;
    for (guint i = 0; i < trace->len; i++)
        changes |=
            g_array_index(trace, Interval, i).track == track && g_array_index(trace, Interval, i).start == t;
    return changes;
}

static gint64 score(const GArray *trace, guint track, const RlsPart *part, gboolean *only_waits)
{
    gint64 annotated = 0, seen = 0, worked = 0, changed = part->start_ns;
    for (gint64 t = part->start_ns; t < part->end_ns; t += TICK) {
        const Interval *operation = innermost(trace, track, RLS_ROLE_OPERATION, t);
        const Interval *activity = innermost(trace, track, RLS_ROLE_ACTIVITY, t);
        changed = changes_at(trace, track, t) ? t : changed;
        annotated += operation != NULL;
        seen += operation || activity;
        if (!activity)
            worked += operation != NULL;
        else if (activity->flags & RLS_LABEL_FUNCTION &&
                 (activity->name == categories[NATIVE] || activity->name == categories[PYTHON]))
            worked += t - changed < 1000000;
        else
            worked += activity->name != categories[BLOCKED];
    }
    *only_waits = 100 * worked <= seen;
    return ((!*only_waits * 100 + annotated) * 100 + worked) * THREADS + (THREADS - 1 - track);
}

static void check_part(const GArray *trace, const RlsPart *part)
{
    gint64 wanted[G_N_ELEMENTS(operations)][G_N_ELEMENTS(categories)][G_N_ELEMENTS(resources)] = {0};
    gint64 scores[THREADS];
    gboolean only_waits[THREADS];
    for (guint i = 0; i < THREADS; i++)
        scores[i] = score(trace, i, part, &only_waits[i]);
    for (gint64 t = part->start_ns; t < part->end_ns; t += TICK) {
        gboolean gpu =
            innermost(trace, STREAM, RLS_ROLE_KERNEL, t) || innermost(trace, STREAM + 1, RLS_ROLE_KERNEL, t);
        guint lead = 0;
        gint64 best = -1;
        for (guint i = 0; i < THREADS; i++) {
            gint64 claim = scores[i] + (innermost(trace, i, RLS_ROLE_OPERATION, t) ? G_MAXINT32 : 0);
            lead = claim > best ? i : lead;
            best = MAX(best, claim);
        }
        guint category = category_at(trace, lead, t, gpu);
        for (guint i = 0, own = category; i < THREADS && (own >= BLOCKED || only_waits[lead]); i++)
            category = MIN(category, category_at(trace, i, t, gpu));
        const Interval *operation = innermost(trace, lead, RLS_ROLE_OPERATION, t);
        wanted[operation ? place_of(operation->name, operations) : 0][category]
              [2 * (category == GPU_WAIT || category == BLOCKED) + gpu] += TICK;
    }
    for (guint o = 0; o < G_N_ELEMENTS(operations); o++)
        for (guint c = 0; c < G_N_ELEMENTS(categories); c++)
            for (guint r = 0; r < G_N_ELEMENTS(resources); r++)
                g_assert_cmpint(time_in(part, operations[o], categories[c], resources[r]), ==,
                                wanted[o][c][r]);
    g_assert_cmpint(time_in(part, NULL, NULL, NULL), ==, part->wall_ns);
}

static void test_oracle(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(20);
    for (guint round = 0; round < 600; round++) {
        g_autoptr(GArray) trace = g_array_new(FALSE, FALSE, sizeof(Interval));
        int longest = g_rand_int_range(random, 2, TICKS),
            count = g_rand_int_range(random, 1, round % 10 ? 25 : 150);
        for (int i = 0; i < count; i++) {
            Interval in = {g_rand_int_range(random, 0, TRACKS), RLS_ROLE_KERNEL, "k",
                           (gint64)TICK * g_rand_int_range(random, 0, TICKS)};
            in.end = in.start + (gint64)TICK * g_rand_int_range(random, 0, longest);
            in.end = MIN(in.end, LENGTH);
            if (in.track < THREADS && g_rand_int_range(random, 0, 3) == 0) {
                in.role = RLS_ROLE_OPERATION;
                in.name = operations[g_rand_int_range(random, 1, G_N_ELEMENTS(operations))];
            } else if (in.track < THREADS) {
                in.role = RLS_ROLE_ACTIVITY;
                in.name = categories[g_rand_int_range(random, 0, UNTRACED)];
                in.flags = in.name == categories[0] && g_rand_boolean(random) ? RLS_LABEL_COPY : 0;
                in.flags |= g_rand_boolean(random) ? RLS_LABEL_FUNCTION : 0;
            }
            g_array_append_val(trace, in);
        }
        /* With one byte of memory, every 32 events spill to disk. */
        g_autoptr(RlsSummary) summary =
            sweep((Interval *)trace->data, trace->len, round % 20 ? 1 << 20 : 1,
                  round % 3 ? RLS_UNKNOWN : (gint64)TICK * g_rand_int_range(random, 0, TICKS));
        for (guint i = 0; i < summary->parts->len; i++)
            check_part(trace, summary->parts->pdata[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sweep/overlaps", test_overlaps);
    g_test_add_func("/sweep/nesting", test_nesting);
    g_test_add_func("/sweep/samples", test_samples);
    g_test_add_func("/sweep/blocked-samples", test_blocked_samples_are_no_work);
    g_test_add_func("/sweep/thousands-of-threads", test_thousands_of_threads);
    g_test_add_func("/sweep/percentiles", test_percentiles);
    g_test_add_func("/sweep/oracle", test_oracle);
    return g_test_run();
}
