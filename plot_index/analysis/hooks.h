/* Lets a caller that reads a trace again cut its parts to a window, or receive its events one by one. */
#pragma once

#include "plot_index/analysis/event.h"
#include "plot_index/model/summary.h"

/* Gets each event in order of start, cut to the part. view is what choose_window returned for that part. */
typedef void (*RlsEventHook)(gpointer view, const RlsLabel *label, const RlsTimelineTrack *track,
                             RlsRole role, const RlsEvent *event);

struct RlsTimelineHooks {
    /* Called for each part once its bounds are known. It may narrow them, in the events' own time; a part
     * that lies outside is left with no wall time. A result other than NULL asks for the part's events. */
    gpointer (*choose_window)(const RlsPart *part, gint64 *from, gint64 *to, gpointer data);
    RlsEventHook on_event;
    /* If this is set, a reader that groups short steps does nothing but give it each of them, with its part's
     * names. */
    void (*on_step)(const RlsPart *part, const RlsStep *step, gpointer data);
    gpointer data;
};
