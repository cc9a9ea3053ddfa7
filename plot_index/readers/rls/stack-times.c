#include "plot_index/readers/rls/stack-times.h"

#include <string.h>

#define UNREAD "(unread)"

/* Fewer stacks than this may be unread without a problem, and so may a smaller percentage. */
enum {
    LEAST_UNREAD_SAMPLES = 10,
    LEAST_UNREAD_PERCENT = 2
};

static gboolean is_in_collective(const RlsStacks *stacks, guint32 stack)
{
    for (; stack; stack = rls_stacks_get_caller(stacks, stack)) {
        const RlsStackFrame *frame = rls_stacks_get_frame(stacks, stack);
        if (frame->kind == RLS_CODE_PYTHON) /* the innermost decides, as torch.distributed also starts jobs */
            return frame->file &&
                   (strstr(frame->file, "/torch/nn/parallel/distributed.py") ||
                    (strstr(frame->file, "/torch/distributed/") && !strstr(frame->file, "/elastic/")));
        if (frame->kind != RLS_CODE_NATIVE)
            continue;
        const char *library =
            frame->file && strrchr(frame->file, '/') ? strrchr(frame->file, '/') : frame->file;
        if ((library &&
             (strstr(library, "libgloo") || strstr(library, "libnccl") || strstr(library, "librccl"))) ||
            (frame->function && (strstr(frame->function, "gloo::") || strstr(frame->function, "c10d::"))))
            return TRUE;
    }
    return FALSE;
}

/* subprocess.run() with its output captured reads a pipe until the child has ended. */
static gboolean is_in_subprocess(const RlsStacks *stacks, guint32 stack)
{
    for (; stack; stack = rls_stacks_get_caller(stacks, stack)) {
        const RlsStackFrame *frame = rls_stacks_get_frame(stacks, stack);
        if (frame->kind == RLS_CODE_PYTHON && frame->file && !g_str_has_suffix(frame->file, "/selectors.py"))
            return g_str_has_suffix(frame->file, "/subprocess.py");
    }
    return FALSE;
}

static gboolean may_be_collective(const char *wait)
{
    return wait && (g_str_equal(wait, RLS_WAIT_LOCK) || g_str_equal(wait, RLS_WAIT_PIPE) ||
                    g_str_equal(wait, RLS_WAIT_UNKNOWN));
}

/* A stack whose outer frames were read still tells its operation, and mostly its line. */
static gboolean is_wholly_unread(const RlsStacks *stacks, guint32 stack)
{
    while (rls_stacks_get_caller(stacks, stack))
        stack = rls_stacks_get_caller(stacks, stack);
    return g_strcmp0(rls_stacks_get_frame(stacks, stack)->function, UNREAD) == 0;
}

static void add_time(const RlsStackTime *given, gpointer data)
{
    RlsStackTimes *self = data;
    RlsStackTime time = *given;
    if (may_be_collective(time.wait) && is_in_collective(self->stacks, time.stack))
        time.wait = RLS_WAIT_COLLECTIVE;
    if (g_strcmp0(time.wait, RLS_WAIT_PIPE) == 0 && is_in_subprocess(self->stacks, time.stack))
        time.wait = RLS_WAIT_CHILD;
    if (!time.wait && time.stack && time.samples > 0) {
        self->samples += time.samples;
        if (is_wholly_unread(self->stacks, time.stack))
            self->unread_samples += time.samples;
    }
    if (self->attached)
        rls_attached_place(self->attached, &time);
    rls_stacks_add(self->stacks, &time);
}

void rls_stack_times_init(RlsStackTimes *self, RlsSummary *summary, RlsTimeline *timeline,
                          gboolean is_attached)
{
    *self = (RlsStackTimes){summary, rls_stacks_new(summary)};
    self->attached = is_attached ? rls_attached_new(self->stacks) : NULL;
    rls_timeline_set_stack_sink(timeline, &(RlsStackSink){add_time, self});
}

void rls_stack_times_clear(RlsStackTimes *self)
{
    g_clear_pointer(&self->attached, rls_attached_free);
    g_clear_pointer(&self->stacks, rls_stacks_free);
}

guint32 rls_stack_times_get_unread(RlsStackTimes *self)
{
    if (!self->unread)
        self->unread = rls_stacks_push(self->stacks, RLS_NO_STACK, &(RlsStackFrame){RLS_CODE_REMARK, UNREAD});
    return self->unread;
}

void rls_stack_times_write(RlsStackTimes *self, RlsPart *part)
{
    rls_stacks_write(self->stacks, part, TRUE);
    if (self->attached)
        rls_attached_write(self->attached, part);
    if (self->unread_samples >= LEAST_UNREAD_SAMPLES &&
        100 * self->unread_samples > LEAST_UNREAD_PERCENT * self->samples)
        rls_summary_add_problem(
            self->summary, part->path, NULL, "unread-stacks", self->unread_samples,
            "the stacks of %.0f%% of the samples could not be read; their time shows as " UNREAD,
            100 * (double)self->unread_samples / (double)self->samples);
}
