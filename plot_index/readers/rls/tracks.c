/* Gives the threads and streams of a trace their tracks and names in the timeline. */
#include "plot_index/readers/rls/builder-private.h"

/* Threads that never called the library share a track with those of their name, unless they make CUDA calls.
 */
#define MAX_HELPER_NAMES 200
#define UNSAMPLED_ID G_MAXUINT64                 /* those that get no signal */
#define HELPER_IDS (G_GUINT64_CONSTANT(1) << 57) /* plus the number of the name, which is 0 for the rest */
#define CALLER_IDS (G_GUINT64_CONSTANT(1) << 56) /* plus the system id */

static char *name_track(RlsPartBuilder *self, const Rls__Trace__Track *source, guint64 id)
{
    if (source->kind == RLS__TRACE__TRACK__KIND__STREAM)
        return g_strdup(source->device);
    if (id >= CALLER_IDS && id < HELPER_IDS)
        return g_strdup_printf("other thread %u", ++self->callers);
    if (id == 0)
        return g_strdup("main");
    if (source->kind == RLS__TRACE__TRACK__KIND__HELPER)
        return g_strdup(id > HELPER_IDS && id != UNSAMPLED_ID ? source->name : "other threads");
    return g_strdup_printf(*source->name ? "thread %" G_GUINT64_FORMAT " (%s)" : "thread %" G_GUINT64_FORMAT,
                           source->id, source->name);
}

static guint64 identify_helper(RlsPartBuilder *self, const Rls__Trace__Track *source)
{
    if (!self->analysis->stacks || source->system_id == 0)
        return UNSAMPLED_ID;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(self->helper_names, source->name));
    if (!number && *source->name && g_hash_table_size(self->helper_names) < MAX_HELPER_NAMES) {
        number = g_hash_table_size(self->helper_names) + 1;
        g_hash_table_insert(self->helper_names, g_strdup(source->name), GUINT_TO_POINTER(number));
    }
    return HELPER_IDS + number;
}

static guint64 identify_track(RlsPartBuilder *self, const Rls__Trace__Track *source)
{
    if (source->kind == RLS__TRACE__TRACK__KIND__CALLER)
        return (gint64)source->system_id == self->segment->pid ? 0 : CALLER_IDS + (guint32)source->system_id;
    if (source->kind != RLS__TRACE__TRACK__KIND__HELPER)
        return source->id;
    return rls_late_has_caller(self->segment->late, source->system_id)
               ? CALLER_IDS + (guint32)source->system_id
               : identify_helper(self, source);
}

RlsBuilderTrack *rls_builder_find_track(RlsPartBuilder *self, const Rls__Trace__Track *source)
{
    guint64 id = identify_track(self, source);
    RlsBuilderTrack *track = g_hash_table_lookup(self->tracks, &id);
    if (!track) {
        g_autofree char *name = name_track(self, source, id);
        track = g_new(RlsBuilderTrack, 1);
        *track = (RlsBuilderTrack){rls_timeline_add_track(self->timeline, name, 0),
                                   g_array_new(FALSE, FALSE, sizeof(RlsEvent))};
        rls_timeline_get_track(self->timeline, track->number)->works_for_lead =
            id == UNSAMPLED_ID || (id >= CALLER_IDS && id < HELPER_IDS);
        g_hash_table_insert(self->tracks, g_memdup2(&id, sizeof id), track);
    }
    /* A track passes from a thread that has ended to a later one. */
    if (source->kind == RLS__TRACE__TRACK__KIND__THREAD)
        g_hash_table_insert(self->threads, GUINT_TO_POINTER(source->system_id), track);
    return track;
}

/* Of threads that rank alike the first leads, so the main thread's track is made before any other. */
RlsBuilderTrack *rls_builder_find_main_track(RlsPartBuilder *self)
{
    return rls_builder_find_track(self, &(Rls__Trace__Track)RLS__TRACE__TRACK__INIT);
}
