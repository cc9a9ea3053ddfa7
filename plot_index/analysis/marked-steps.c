#include "plot_index/analysis/marked-steps-private.h"

#define NEVER ((RlsGpuMoment){G_MININT64})

typedef struct {
    gint64 gpu_busy_ns, calls; /* at its start */
    gboolean may_be_stub;
} Marker;

struct RlsMarkedSteps {
    GArray *markers;
    GArray *work_ends; /* RlsGpuMoment, by slot */
    RlsGpuMoment unlinked_end;
};

static void add_slots(RlsMarkedSteps *self)
{
    g_array_append_vals(self->work_ends, (RlsGpuMoment[]){NEVER, NEVER}, 2);
}

RlsMarkedSteps *rls_marked_steps_new(void)
{
    RlsMarkedSteps *self = g_new(RlsMarkedSteps, 1);
    *self = (RlsMarkedSteps){g_array_new(FALSE, FALSE, sizeof(Marker)),
                             g_array_new(FALSE, FALSE, sizeof(RlsGpuMoment)), NEVER};
    add_slots(self);
    return self;
}

void rls_marked_steps_free(RlsMarkedSteps *self)
{
    g_array_unref(self->markers);
    g_array_unref(self->work_ends);
    g_free(self);
}

void rls_marked_steps_begin(RlsMarkedSteps *self, gint64 gpu_busy_ns, gint64 calls, gboolean may_be_stub)
{
    g_array_append_vals(self->markers, &(Marker){gpu_busy_ns, calls, may_be_stub}, 1);
    add_slots(self);
}

RlsStepSlot rls_marked_steps_get_slot(const RlsMarkedSteps *self, guint open)
{
    return open ? 2 * open : 2 * self->markers->len + 1;
}

static RlsGpuMoment later(RlsGpuMoment a, RlsGpuMoment b)
{
    return b.ns > a.ns ? b : a;
}

void rls_marked_steps_add_work(RlsMarkedSteps *self, RlsStepSlot slot, RlsGpuMoment end)
{
    RlsGpuMoment *latest = &g_array_index(self->work_ends, RlsGpuMoment, slot);
    *latest = later(*latest, end);
}

void rls_marked_steps_add_unlinked_work(RlsMarkedSteps *self, RlsGpuMoment end)
{
    self->unlinked_end = later(self->unlinked_end, end);
}

/* All that is known of one marker. */
typedef struct {
    RlsGpuMoment start, end;
    RlsGpuMoment work_end,
        earlier_work_end; /* of what it launched, and of what was launched since the one before */
    gint64 calls;
    gboolean continues; /* its number follows that of the one before */
} Bracket;

static Bracket *list_brackets(const RlsMarkedSteps *self, const RlsStep *steps, gint64 calls)
{
    const Marker *markers = (Marker *)self->markers->data;
    const RlsGpuMoment *work_ends = (RlsGpuMoment *)self->work_ends->data;
    gsize count = self->markers->len;
    Bracket *brackets = g_new(Bracket, count);
    for (gsize i = 0; i < count; i++)
        brackets[i] = (Bracket){
            {steps[i].start_ns, markers[i].gpu_busy_ns},
            {steps[i].start_ns + steps[i].ns, markers[i].gpu_busy_ns + MAX(steps[i].gpu_busy_ns, 0)},
            work_ends[2 * i + 2],
            later(work_ends[2 * i], work_ends[2 * i + 1]),
            (i + 1 < count ? markers[i + 1].calls : calls) - markers[i].calls,
            i > 0 && steps[i].step > steps[i - 1].step && steps[i].step - 1 == steps[i - 1].step};
    return brackets;
}

static gint64 get_length(const Bracket *bracket)
{
    return bracket->end.ns - bracket->start.ns;
}

/* Old traces round their times, so a hair's overlap is none. */
static gboolean are_in_sequence(const Bracket *brackets, guint count)
{
    for (guint i = 1; i < count; i++)
        if (brackets[i].start.ns < brackets[i - 1].end.ns - get_length(&brackets[i - 1]) / 100)
            return FALSE;
    return TRUE;
}

/* Whether it holds next to nothing beside each of the others, which are those from first until end. */
static gboolean is_stub(const Bracket *bracket, const Bracket *first, const Bracket *end)
{
    gint64 fewest = G_MAXINT64, shortest = G_MAXINT64;
    for (const Bracket *other = first; other < end; other++) {
        fewest = MIN(fewest, other->calls);
        shortest = MIN(shortest, get_length(other));
    }
    return first < end && (bracket->calls * 10 < fewest ||
                           (bracket->calls * 2 <= fewest && get_length(bracket) < shortest / 10));
}

/* A step waits for the GPU to finish earlier work, but not for such as outlasts its own, which runs beside
 * it. */
static RlsGpuMoment find_start(const Bracket *bracket, RlsGpuMoment earliest)
{
    gboolean waits = bracket->earlier_work_end.ns <= bracket->work_end.ns;
    return later(later(bracket->start, earliest), waits ? bracket->earlier_work_end : NEVER);
}

static void move(RlsStep *step, RlsGpuMoment start, RlsGpuMoment end)
{
    end = later(start, end);
    step->lag_ns = start.ns - step->start_ns;
    step->extra_ns = end.ns - start.ns - step->ns;
    step->start_ns = start.ns;
    step->ns = end.ns - start.ns;
    gint64 busy = end.gpu_busy_ns - start.gpu_busy_ns;
    step->gpu_busy_ns = step->gpu_busy_ns == RLS_UNKNOWN && busy == 0 ? RLS_UNKNOWN : busy;
}

void rls_marked_steps_finish(const RlsMarkedSteps *self, GArray *rows, gint64 calls)
{
    guint count = self->markers->len;
    if (count == 0)
        return;
    RlsStep *steps = (RlsStep *)rows->data;
    g_autofree Bracket *brackets = list_brackets(self, steps, calls);
    if (!are_in_sequence(brackets, count))
        return;
    /* Each end is held against the middle where there is one, as both may be stubs. */
    gboolean has_stubs = g_array_index(self->markers, Marker, 0).may_be_stub;
    guint end =
        count - (has_stubs && is_stub(&brackets[count - 1], brackets + (count > 2), &brackets[count - 1]));
    guint first = has_stubs && is_stub(brackets, brackets + 1, brackets + end);

    RlsGpuMoment start = find_start(&brackets[first], NEVER), finished = NEVER;
    for (guint i = first; i < end; i++) {
        const Bracket *bracket = &brackets[i], *next = i + 1 < count ? bracket + 1 : NULL;
        finished = later(later(finished, bracket->work_end), i + 1 < end ? NEVER : self->unlinked_end);
        RlsGpuMoment until = later(next && next->continues ? next->start : bracket->end, finished);
        RlsGpuMoment next_start = i + 1 < end ? find_start(bracket + 1, start) : until;
        move(&steps[i], start,
             (i + 1 < end && bracket[1].continues) || next_start.ns < until.ns ? next_start : until);
        start = next_start;
    }
    g_array_set_size(rows, end);
    g_array_remove_range(rows, 0, first);
}
