/* Adds the samples and waits of a trace to the timeline. */
#include "plot_index/readers/rls/builder-private.h"
#include "plot_index/readers/rls/stack-times.h"

/* A process that was attached to has no spans, so its stacks tell how long each thread is in operations. */
static void weigh_stack(RlsPartBuilder *self, RlsBuilderTrack *track, gint64 time, guint32 stack,
                        gint64 weight)
{
    if (!self->attached || time < self->segment->start_ns || time > self->segment->end_ns ||
        !rls_attached_is_in_operation(self->attached, stack))
        return;
    track->annotated_ns = rls_add_times(track->annotated_ns, weight);
    if (track->annotated_ns > (self->driver ? self->driver->annotated_ns : 0))
        self->driver = track;
}

static guint32 find_sample_stack(RlsPartBuilder *self, const Rls__Trace__Events *events, gsize i)
{
    const Rls__Trace__Samples *samples = events->samples;
    const char *category = events->labels[samples->label[i]]->category;
    guint32 stack = RLS_NO_STACK, number = samples->n_stack ? samples->stack[i] : 0;
    if (rls_file_stacks_find(self->numbers, number, &stack) || g_str_equal(category, RLS_BLOCKED) ||
        (events->track->kind == RLS__TRACE__TRACK__KIND__HELPER && events->track->system_id == 0) ||
        (g_str_equal(category, RLS_UNTRACED) && !self->segment->is_attached))
        return stack;
    return rls_stacks_get_unread(self->analysis->stacks);
}

void rls_builder_add_samples(RlsPartBuilder *self, const Rls__Trace__Events *events,
                             const Rls__Trace__Batch *batch)
{
    const RlsSegment *segment = self->segment;
    rls_builder_find_main_track(self);
    RlsBuilderTrack *track = rls_builder_find_track(self, events->track);
    gboolean is_helper = events->track->kind == RLS__TRACE__TRACK__KIND__HELPER;
    if (!is_helper && events->track->id != 0 && !segment->is_traced) {
        track->sampled_from = track->sampled_from ? track->sampled_from : batch->start_ns;
        track->sampled_until = batch->end_ns;
    }
    const RlsFrameLabel *labels = rls_builder_find_labels(self, events, TRUE);
    const Rls__Trace__Samples *samples = events->samples;
    gint64 outside = self->outside;
    for (gsize i = 0; i < samples->n_label; i++) {
        gint64 time = samples->time_delta_ns[i], weight = (gint64)samples->weight_ns[i];
        gboolean is_wait = g_str_equal(events->labels[samples->label[i]]->category, RLS_BLOCKED);
        if (!is_wait && time < segment->start_ns)
            continue;
        self->uncounted +=
            is_wait && segment->goes_on && time < segment->end_ns && time + weight > segment->end_ns;
        guint32 stack = self->numbers ? find_sample_stack(self, events, i) : RLS_NO_STACK;
        weigh_stack(self, track, time, stack, weight);
        rls_builder_add_event(self,
                              (RlsEvent){time, is_helper && !segment->is_attached ? time : time + weight,
                                         labels[samples->label[i]].number, track->number,
                                         is_wait ? 0 : MIN(weight, G_MAXUINT32),
                                         self->analysis->stacks ? stack : self->order++});
    }
    self->outside = outside;
}

void rls_builder_add_waits(RlsPartBuilder *self, const Rls__Trace__Events *events)
{
    RlsBuilderTrack *track = rls_builder_find_track(self, events->track);
    const Rls__Trace__Waits *waits = events->waits;
    gint64 outside = self->outside;
    guint32 label = 0, last_holder = 0;
    for (gsize i = 0; i < waits->n_cause; i++) {
        guint32 holder = waits->n_holder ? waits->holder[i] : 0, stack = RLS_NO_STACK;
        if (i == 0 || waits->cause[i] != waits->cause[i - 1] || holder != last_holder)
            label = rls_builder_find_wait_label(self, waits->cause[i],
                                                holder ? waits->holders[holder - 1] : NULL);
        last_holder = holder;
        rls_file_stacks_find(self->numbers, waits->n_stack ? waits->stack[i] : 0, &stack);
        gint64 time = waits->time_delta_ns[i];
        guint32 weight_us = MIN(waits->weight_us[i], G_MAXUINT32);
        weigh_stack(self, track, time, stack, weight_us * G_GINT64_CONSTANT(1000));
        rls_builder_add_event(self, (RlsEvent){time, time, label, track->number, weight_us, stack});
    }
    self->outside = outside;
}

/* Before it starts and after it ends a thread is off the CPU, so the others' samples count even if it leads.
 */
void rls_builder_add_absence(RlsPartBuilder *self, RlsBuilderTrack *track)
{
    guint32 label = rls_builder_find_category(self, RLS_BLOCKED, TRUE);
    const RlsSegment *segment = self->segment;
    if (track->sampled_from > segment->start_ns)
        rls_builder_add_event(self, (RlsEvent){segment->start_ns, track->sampled_from, label, track->number});
    if (track->sampled_until < segment->end_ns)
        rls_builder_add_event(self, (RlsEvent){track->sampled_until, segment->end_ns, label, track->number});
    track->sampled_from = 0;
}
