/* What all parts of the collector know of the run. Times in the collector are on the run's clock, in
 * nanoseconds since the Unix epoch. */
#pragma once

#include "capture/channel/clock.h"
#include "capture/collector/run-folder.h"

typedef struct {
    const char *directory;
    RlsRunFolder *folder;
    gint64 shift_ns;                       /* from this host's CLOCK_REALTIME */
    gint64 epoch_offset_ns;                /* from its CLOCK_MONOTONIC */
    gint64 window_start_ns, window_end_ns; /* 0 where there is no bound */
    gint64 event_bytes; /* that a process may write before it keeps only summaries; 0 for any number */
} RlsCollectedRun;

static inline gint64 rls_collected_run_now(const RlsCollectedRun *self)
{
    return rls_clock_read(CLOCK_MONOTONIC) + self->epoch_offset_ns;
}

static inline gboolean rls_collected_run_is_past_window(const RlsCollectedRun *self, gint64 now_ns)
{
    return self->window_end_ns && now_ns >= self->window_end_ns;
}
