#include "plot_index/analysis/timeline.h"
#include "plot_index/analysis/work-meter-private.h"

/* Counts the work from now until time, but no more than most_ns. */
static inline void count_until(RlsWorkMeter *self, gint64 time, gint64 most_ns)
{
    gint64 from = MAX(self->now, self->blocked_until);
    if (time > from)
        self->ns += MIN(time - from, most_ns);
    self->now = MAX(self->now, time);
}

static inline void advance(RlsWorkMeter *self, gint64 time)
{
    for (; self->depth > 0; self->depth--) {
        const RlsWorkFrame *top = &self->stack[self->depth - 1];
        count_until(self, MIN(top->end, time), top->most_ns);
        if (top->end > time)
            return;
    }
    count_until(self, MIN(self->active_until, time), G_MAXINT64);
    self->now = time;
}

static inline void add_activity(RlsWorkMeter *self, gint64 start, gint64 end, gint64 most_ns)
{
    /* Most events are work inside work, which changes nothing. */
    if (self->depth > 0 && end <= self->stack[self->depth - 1].end && most_ns == G_MAXINT64 &&
        self->stack[self->depth - 1].most_ns == G_MAXINT64)
        return;
    advance(self, start);
    /* One that ends no later than the new one will never be the innermost again. */
    while (self->depth > 0 && self->stack[self->depth - 1].end <= end)
        self->depth--;
    if (G_UNLIKELY(self->depth == self->allocated)) {
        if (self->depth > RLS_MAX_NESTING)
            return; /* the sweep will refuse the trace */
        self->allocated = 2 * self->depth + 4;
        self->stack = g_renew(RlsWorkFrame, self->stack, self->allocated);
    }
    self->stack[self->depth++] = (RlsWorkFrame){end, most_ns};
}

void rls_work_meter_add(RlsWorkMeter *self, const RlsCatalog *catalog, guint32 label, RlsRole role,
                        gint64 start, gint64 end)
{
    const RlsLabelInfo *info = &catalog->infos[label];
    gboolean blocked = info->category == catalog->blocked;
    if (role == RLS_ROLE_ACTIVITY) {
        add_activity(self, start, end, blocked ? 0 : info->may_wait ? RLS_WORK_AFTER_EVENT_NS : G_MAXINT64);
        return;
    }
    advance(self, start);
    gint64 *until = role == RLS_ROLE_SAMPLE && blocked ? &self->blocked_until : &self->active_until;
    *until = MAX(*until, end);
}

void rls_work_meter_finish(RlsWorkMeter *self)
{
    advance(self, G_MAXINT64);
}

void rls_work_meter_clear(RlsWorkMeter *self)
{
    g_clear_pointer(&self->stack, g_free);
}
