#include "plot_index/readers/begin-end.h"

#include "plot_index/analysis/sorter.h"
#include "plot_index/readers/reader.h"

/* A named E looks this far down the stack for its B. */
enum {
    REACH = 64
};

struct RlsBeginEnd {
    RlsSorter *marks; /* link tells whether a mark opens */
    GError *fault;
    RlsTimeline *timeline;
    guint tracks;
    GArray **stacks; /* by track */
    gint64 unopened, misnamed;
};

RlsBeginEnd *rls_begin_end_new(gsize memory)
{
    RlsBeginEnd *self = g_new0(RlsBeginEnd, 1);
    self->marks = rls_sorter_new(memory);
    return self;
}

void rls_begin_end_free(RlsBeginEnd *self)
{
    rls_sorter_free(self->marks);
    g_clear_error(&self->fault);
    g_free(self);
}

gboolean rls_begin_end_add(RlsBeginEnd *self, const RlsEvent *mark, gboolean opens)
{
    RlsEvent event = *mark;
    event.link = opens;
    self->tracks = MAX(self->tracks, mark->track + 1);
    return rls_sorter_add(self->marks, &event, &self->fault);
}

static const char *name_of(const RlsBeginEnd *self, const RlsEvent *mark)
{
    return rls_timeline_get_label(self->timeline, mark->label)->name;
}

static void close_interval(RlsBeginEnd *self, GArray *stack, guint at, gint64 end)
{
    RlsEvent event = g_array_index(stack, RlsEvent, at);
    event.end = end;
    event.link = 0;
    rls_timeline_add(self->timeline, &event);
    g_array_remove_index(stack, at);
}

static guint find_opener(RlsBeginEnd *self, const GArray *stack, const RlsEvent *mark)
{
    const char *name = name_of(self, mark);
    if (!g_str_equal(name, RLS_UNNAMED)) {
        for (guint at = stack->len; at > 0 && stack->len - at < REACH; at--)
            if (name_of(self, &g_array_index(stack, RlsEvent, at - 1)) == name)
                return at - 1;
        self->misnamed++;
    }
    return stack->len - 1;
}

static void pair(const RlsEvent *marks, gsize count, gpointer data)
{
    RlsBeginEnd *self = data;
    for (gsize i = 0; i < count && !self->fault; i++) {
        const RlsEvent *mark = &marks[i];
        if (!self->stacks[mark->track])
            self->stacks[mark->track] = g_array_new(FALSE, FALSE, sizeof(RlsEvent));
        GArray *stack = self->stacks[mark->track];
        if (mark->link && stack->len == RLS_MAX_NESTING)
            rls_fail(&self->fault, "more than %d B events are open on one thread", RLS_MAX_NESTING);
        else if (mark->link)
            g_array_append_vals(stack, mark, 1);
        else if (stack->len == 0)
            self->unopened++;
        else
            close_interval(self, stack, find_opener(self, stack, mark), mark->start);
    }
}

gboolean rls_begin_end_finish(RlsBeginEnd *self, RlsTimeline *timeline, const char *path, RlsSummary *summary,
                              gint64 trace_end, GError **error)
{
    g_autofree GArray **stacks = g_new0(GArray *, self->tracks + 1);
    self->timeline = timeline;
    self->stacks = stacks;
    g_autoptr(GError) unread = NULL;
    if (!self->fault)
        rls_sorter_each(self->marks, pair, self, &unread);

    gint64 unclosed = 0;
    for (guint i = 0; i < self->tracks; i++) {
        for (; stacks[i] && stacks[i]->len > 0; unclosed++)
            close_interval(self, stacks[i], stacks[i]->len - 1, trace_end);
        g_clear_pointer(&stacks[i], g_array_unref);
    }
    self->stacks = NULL;
    if (self->fault || unread)
        return rls_fail(error, "%s: %s", path, (self->fault ? self->fault : unread)->message);

    if (unclosed)
        rls_summary_add_problem(summary, path, NULL, "unclosed-interval", unclosed,
                                "a B event is never closed; it ends with the trace");
    if (self->unopened)
        rls_summary_add_problem(summary, path, NULL, "unopened-interval", self->unopened,
                                "an E event closes nothing; dropped");
    if (self->misnamed)
        rls_summary_add_problem(summary, path, NULL, "misnamed-end", self->misnamed,
                                "an E event names no open interval; it closes the innermost");
    return TRUE;
}
