/* The roles of a run's processes, from invented times. */
#include "plot_index/runs/roles.h"

#define MS G_GINT64_CONSTANT(1000000)
#define UNTRACED (-1)

/* Times are milliseconds. A process is idle when it does not work, unless its work is UNTRACED. */
typedef struct {
    const char *role; /* that it should get */
    const char *name, *parent, *title;
    gint64 start, end, work, operations, supply;
    gboolean has_progress;
    gint64 rank; /* counted from 1 */
} Process;

static RlsActivity measure(const RlsRunPart *part, gpointer processes)
{
    const Process *self = (Process *)processes + part->id;
    gint64 wall = self->end - self->start;
    return (RlsActivity){wall * MS,
                         self->operations * MS,
                         self->supply * MS,
                         MAX(self->work, 0) * MS,
                         self->work == UNTRACED ? 0 : (wall - self->work) * MS,
                         self->has_progress};
}

static void check(Process *processes)
{
    g_autoptr(RlsRuns) runs = rls_runs_new();
    for (const Process *self = processes; self->name; self++)
        rls_runs_add_part(runs,
                          &(RlsRunPart){self - processes, "/out/trace", .grade = RLS_GRADE_RAW,
                                        .rank = self->rank ? self->rank - 1 : RLS_UNKNOWN,
                                        .start_ns = self->start * MS, .end_ns = self->end * MS,
                                        .process = self->name, .title = self->title, .parent = self->parent});
    RlsRun *run = rls_runs_assemble(runs)->pdata[0];
    g_autoptr(GStringChunk) texts = g_string_chunk_new(64);
    rls_roles_assign(run, measure, processes, texts);
    for (guint i = 0; i < run->parts->len; i++) {
        const RlsRunPart *part = run->parts->pdata[i];
        g_test_message("%s", part->process);
        g_assert_cmpstr(part->role, ==, processes[part->id].role);
        g_assert_cmpint(part->rank != RLS_UNKNOWN, ==, g_str_equal(part->role, "rank"));
    }
}

#define CHECK(...) check((Process[]){__VA_ARGS__, {NULL}})

static void test_driver(void)
{
    /* Progress, then operations, then work. */
    CHECK({"worker", "a", NULL, "a", 0, 9000, 9000, 9000},
          {"driver", "b", NULL, "b", 0, 9000, 10, 0, 0, TRUE});
    CHECK({"worker", "a", NULL, "a", 0, 9000, 9000, 100}, {"driver", "b", NULL, "b", 0, 9000, 200, 200});
    CHECK({"worker", "a", NULL, "a", 0, 9000, 5000}, {"driver", "b", NULL, "b", 0, 9000, 6000});
    /* A loader that is busier than the loop that it feeds. */
    CHECK({"driver", "main", NULL, "t.py", 0, 9000, 900, 800, 100},
          {"worker", "worker 1", "main", "t.py", 100, 9000, 8000, 8000, 8000});
    /* A sole process, whatever it does. */
    CHECK({"driver", "main", NULL, "t.py", 0, 15, 0});
}

static void test_launchers(void)
{
    /* It imports a large library first. */
    CHECK({"helper", "main", NULL, "run.py", 0, 5000, 2000},
          {"driver", "worker 1", "main", "t.py", 2000, 4990, 2900, 2500});
    /* Two deep, and nothing has operations. */
    CHECK({"helper", "main", NULL, "sweep.py", 0, 5000, 30},
          {"helper", "worker 1", "main", "run.py", 30, 4990, 30},
          {"driver", "worker 1.1", "worker 1", "t.py", 60, 4980, 4900});
    /* The job itself only sleeps. */
    CHECK({"helper", "main", NULL, "run.py", 0, 5000, 200},
          {"driver", "worker 1", "main", "t.py", 200, 4990, 20});
    /* The first release recorded neither titles nor, in mode off, any work. */
    CHECK({"helper", "main", NULL, NULL, 0, 5000, UNTRACED},
          {"driver", "worker 1", "main", NULL, 30, 4990, UNTRACED, 4000});
    /* A parent that first prepares data, or waits for a download, keeps its time in the total. */
    CHECK({"worker", "main", NULL, "run.py", 0, 4500, 4000},
          {"driver", "worker 1", "main", "t.py", 4000, 4490, 480, 400});
    CHECK({"worker", "main", NULL, "run.py", 0, 80000, 20000},
          {"driver", "worker 1", "main", "t.py", 20000, 79990, 59000, 59000});
    CHECK({"worker", "main", NULL, "run.py", 0, 80000, 50},
          {"driver", "worker 1", "main", "t.py", 20000, 79990, 59000, 59000});
    /* The parent of a pool leads it, however little it works. */
    CHECK({"driver", "main", NULL, "t.py", 0, 5000, 30},
          {"worker", "worker 1", "main", "t.py", 30, 4990, 4900},
          {"worker", "worker 2", "main", "t.py", 35, 4990, 4950});
    /* A parent that works beside its child, or long after it, is no launcher. */
    CHECK({"worker", "main", NULL, "t.py", 0, 5000, 3000},
          {"driver", "worker 1", "main", "t.py", 30, 4990, 4000, 4000});
    CHECK({"driver", "main", NULL, "t.py", 0, 9000, 7000},
          {"worker", "worker 1", "main", "prepare.py", 30, 2030, 2000});
}

static void test_ranks(void)
{
    CHECK({"rank", "rank 0", NULL, "t.py", 0, 5000, 5000, .rank = 1},
          {"rank", "rank 1", NULL, "t.py", 0, 5000, 10, .rank = 2},
          {"worker", "rank 0 worker 1", "rank 0", "t.py", 10, 5000, 2000, 2000, 2000});
    CHECK({"helper", "rank 0", NULL, "run.py", 0, 5000, 30, .rank = 1},
          {"rank", "rank 0 worker 1", "rank 0", "t.py", 30, 4990, 4000, 4000},
          {"worker", "rank 0 worker 1.1", "rank 0 worker 1", "t.py", 90, 4900, 100, 100, 100});
}

static void test_passing_children_and_daemons(void)
{
    CHECK({"driver", "main", NULL, "t.py", 0, 3000, 2985},
          {"helper", "worker 1", "main", "python -c", 100, 115, 15},
          {"helper", "worker 2", "main", "service.py", 200, 3000, 100});
    /* A shell script checks something first. */
    CHECK({"helper", "main", NULL, "python -c", 0, 20, 20},
          {"driver", "worker 1", NULL, "t.py", 30, 3000, 2900});
    /* However brief or idle, a process with an operation is a worker, and so is one of several copies. */
    CHECK({"driver", "main", NULL, "t.py", 0, 9000, 9000, 8000},
          {"worker", "worker 1", "main", "t.py", 100, 115, 15, 1});
    CHECK({"driver", "main", NULL, "t.py", 0, 9000, 9000},
          {"worker", "worker 1", "main", "t.py", 10, 9000, 5},
          {"worker", "worker 2", "main", "t.py", 20, 9000, 5});
    /* Two like workers, of which one is just brief. */
    CHECK({"driver", "main", NULL, "t.py", 0, 2750, 2000},
          {"worker", "worker 1", "main", "t.py", 2000, 2699, 690},
          {"worker", "worker 2", "main", "t.py", 2010, 2685, 670});
    /* Brief tasks that make up the job. */
    CHECK({"driver", "main", NULL, "t.py", 0, 2500, 40}, {"worker", "worker 1", "main", "t.py", 40, 640, 580},
          {"worker", "worker 2", "main", "t.py", 650, 1250, 600},
          {"worker", "worker 3", "main", "t.py", 1260, 1860, 590},
          {"worker", "worker 4", "main", "t.py", 1870, 2470, 590});
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/roles/driver", test_driver);
    g_test_add_func("/roles/launchers", test_launchers);
    g_test_add_func("/roles/ranks", test_ranks);
    g_test_add_func("/roles/passing-children-and-daemons", test_passing_children_and_daemons);
    return g_test_run();
}
