/* A closer look at a trace that is read again: a window of it, or its events one by one. */
#pragma once

#include "plot_index/analysis/event.h"
#include "plot_index/model/summary.h"

/* Gets each event in order of start, cut to the part. */
typedef void (*RlsShowFunc)(gpointer view, const RlsLabel *label, const RlsTrack *track, RlsRole role,
                            const RlsEvent *event);

struct RlsLens {
    /* Called for each part once its bounds are known. It may narrow them, in the events' own time; a part
     * that lies outside is left with no wall time. A result other than NULL asks for the part's events. */
    gpointer (*focus)(const RlsPart *part, gint64 *from, gint64 *to, gpointer data);
    RlsShowFunc show;
    gpointer data;
};
