/* The call tree of model/stacks.h, on stacks whose rows are worked out by hand. */
#include "plot_index/model/stacks.h"

#define STANDARD "/usr/lib/python3.11/"
#define PACKAGES "/venv/lib/python3.11/site-packages/"
#define PYTHON(function, file, line)             \
    {                                            \
        RLS_CODE_PYTHON, function, file, line, 1 \
    }
#define SPEND(self, ns, ...) \
    spend(self, ns, (RlsStackFrame[]){__VA_ARGS__}, G_N_ELEMENTS(((RlsStackFrame[]){__VA_ARGS__})))
#define ROW(self, kind, Type, i) (&g_array_index((self)->part->rows[kind], Type, i))

typedef struct {
    RlsSummary *summary;
    RlsPart *part;
    RlsStacks *stacks;
} Fixture;

static void set_up(Fixture *self, G_GNUC_UNUSED gconstpointer data)
{
    self->summary = rls_summary_new();
    self->part = rls_summary_add_part(self->summary, "t", "test", RLS_GRADE_RAW, RLS_GROUP_ALONE);
    self->stacks = rls_stacks_new(self->summary);
}

static void tear_down(Fixture *self, G_GNUC_UNUSED gconstpointer data)
{
    rls_stacks_free(self->stacks);
    rls_summary_free(self->summary);
}

static void add(Fixture *self, guint32 stack, gint64 ns)
{
    rls_stacks_add(self->stacks, &(RlsStackTime){"main", "op", RLS_PYTHON, NULL, NULL, stack, TRUE, ns, 1});
}

static void spend(Fixture *self, gint64 ns, const RlsStackFrame *frames, guint count)
{
    guint32 stack = RLS_NO_STACK;
    for (guint i = 0; i < count; i++)
        stack = rls_stacks_push(self->stacks, stack, &frames[i]);
    add(self, stack, ns);
}

static const RlsPlaceRow *place_of(const Fixture *self, gint64 place)
{
    return ROW(self, RLS_ROWS_STACK_PLACES, RlsPlaceRow, place - 1);
}

/* A line for each time: its nanoseconds, own line, callee and stack. */
static char *dup_times(const Fixture *self)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < self->part->rows[RLS_ROWS_STACK_TIMES]->len; i++) {
        const RlsTimeRow *time = ROW(self, RLS_ROWS_STACK_TIMES, RlsTimeRow, i);
        g_string_append_printf(text, "%d|%s|%s|", (int)time->ns,
                               time->own > 0 ? place_of(self, time->own)->frame : "",
                               time->callee > 0 ? place_of(self, time->callee)->name : "");
        for (gint64 number = time->node; number;) {
            const RlsNodeRow *node = ROW(self, RLS_ROWS_STACK_NODES, RlsNodeRow, number - 1);
            g_string_append_printf(text, "%s<", place_of(self, node->place)->name);
            number = node->caller;
        }
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

static void test_own_lines(Fixture *self, G_GNUC_UNUSED gconstpointer data)
{
    const RlsStackFrame root = PYTHON("<module>", "/w/t.py", 20), step = PYTHON("A.step", "/w/t.py", 10);
    SPEND(self, 1, root, step, PYTHON("deepcopy", STANDARD "copy.py", 5),
          PYTHON("dumps", STANDARD "a.py", 1));
    SPEND(self, 2, root, PYTHON("hook", PACKAGES "rlscope/_auto/x.py", 1), step);
    SPEND(self, 4, root, step);
    SPEND(self, 8, root, PYTHON("Module._call_impl", PACKAGES "torch/nn/module.py", 1),
          PYTHON("Linear.forward", PACKAGES "torch/nn/linear.py", 1), {RLS_CODE_NATIVE, NULL, "/l/libx.so"});
    SPEND(self, 16, PYTHON("_bootstrap", STANDARD "threading.py", 1));
    rls_stacks_push(self->stacks, RLS_NO_STACK, &(RlsStackFrame)PYTHON("unused", "/w/t.py", 1));
    rls_stacks_write(self->stacks, self->part, FALSE);
    g_autofree char *times = dup_times(self);
    g_assert_cmpstr(times, ==,
                    "1|A.step (/w/t.py:10)|copy.deepcopy|a.dumps<copy.deepcopy<A.step<<module><\n"
                    "6|A.step (/w/t.py:10)||A.step<<module><\n"
                    "8|<module> (/w/t.py:20)|torch.Linear.forward|"
                    "libx.so<torch.Linear.forward<torch.Module._call_impl<<module><\n"
                    "16|||threading._bootstrap<\n");
    g_assert_cmpuint(self->part->rows[RLS_ROWS_STACK_NODES]->len, ==, 8);
}

static void test_program_without_file(Fixture *self, gconstpointer is_child)
{
    SPEND(self, 1, PYTHON("<module>", "<string>", 1),
          PYTHON("main", is_child ? STANDARD "multiprocessing/spawn.py" : STANDARD "json/tool.py", 1));
    rls_stacks_write(self->stacks, self->part, FALSE);
    g_assert_cmpstr(place_of(self, 1)->origin, ==, is_child ? RLS_LIBRARY_CODE : RLS_OWN_CODE);
}

static void test_functions(Fixture *self, G_GNUC_UNUSED gconstpointer data)
{
    const RlsStackFrame native = {RLS_CODE_NATIVE, "gemm", "/l/libx.so"};
    SPEND(self, 1, PYTHON("f", "t.py", 2), PYTHON("g", "t.py", 5), PYTHON("f", "t.py", 3));
    SPEND(self, 2, PYTHON("f", "t.py", 2), PYTHON("g", "t.py", 6), native);
    SPEND(self, 4, native, {RLS_CODE_REMARK, "(kernel)"});
    rls_stacks_write(self->stacks, self->part, TRUE);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < self->part->rows[RLS_ROWS_FUNCTIONS]->len; i++) {
        const RlsFunction *row = ROW(self, RLS_ROWS_FUNCTIONS, RlsFunction, i);
        g_assert_cmpint(row->count, ==, RLS_UNKNOWN);
        g_string_append_printf(text, "%s %d %d\n", row->function, (int)row->ns, (int)row->self_ns);
    }
    g_assert_cmpstr(text->str, ==, "f (t.py:1) 3 1\ng (t.py:1) 3 2\ngemm (libx.so) 4 4\n");
}

static void test_depth_limit(Fixture *self, G_GNUC_UNUSED gconstpointer data)
{
    guint32 stack = RLS_NO_STACK, depth = 0;
    for (guint32 line = 1; line <= 3 * RLS_MAX_STACK_DEPTH; line++)
        stack = rls_stacks_push(self->stacks, stack, &(RlsStackFrame)PYTHON("f", "t.py", line));
    g_assert_cmpuint(rls_stacks_get_frame(self->stacks, stack)->line, ==, (guint64)3 * RLS_MAX_STACK_DEPTH);
    g_assert_cmpstr(rls_stacks_get_frame(self->stacks, rls_stacks_get_caller(self->stacks, stack))->function,
                    ==, RLS_FRAMES_LEFT_OUT);
    for (; stack; stack = rls_stacks_get_caller(self->stacks, stack))
        depth++;
    g_assert_cmpuint(depth, ==, RLS_MAX_STACK_DEPTH);
    rls_stacks_write(self->stacks, self->part, FALSE);
    g_assert_cmpstr(g_array_index(self->summary->problems, RlsProblem, 0).kind, ==, "deep-stacks");
}

static void test_count_limit(Fixture *self, G_GNUC_UNUSED gconstpointer data)
{
    for (guint32 line = 1; line < RLS_MAX_STACKS + 100; line++)
        SPEND(self, 1, PYTHON("main", "t.py", 1), PYTHON("f", "t.py", line));
    rls_stacks_write(self->stacks, self->part, FALSE);
    g_assert_cmpuint(self->part->rows[RLS_ROWS_STACK_TIMES]->len, ==, RLS_MAX_STACKS);
    const RlsTimeRow *folded = ROW(self, RLS_ROWS_STACK_TIMES, RlsTimeRow, RLS_MAX_STACKS - 1);
    g_assert_cmpint(folded->ns, ==, 100);
    g_assert_cmpstr(place_of(self, folded->callee)->name, ==, RLS_FRAMES_LEFT_OUT);
    g_assert_cmpstr(g_array_index(self->summary->problems, RlsProblem, 0).kind, ==, "too-many-stacks");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/stacks/own-lines", Fixture, NULL, set_up, test_own_lines, tear_down);
    g_test_add("/stacks/python-c", Fixture, NULL, set_up, test_program_without_file, tear_down);
    g_test_add("/stacks/spawned-child", Fixture, "child", set_up, test_program_without_file, tear_down);
    g_test_add("/stacks/functions", Fixture, NULL, set_up, test_functions, tear_down);
    g_test_add("/stacks/depth-limit", Fixture, NULL, set_up, test_depth_limit, tear_down);
    g_test_add("/stacks/count-limit", Fixture, NULL, set_up, test_count_limit, tear_down);
    return g_test_run();
}
