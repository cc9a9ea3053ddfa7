/* Reads a thread's ring of clock readings and samples. It writes the samples with their categories and
 * stacks, and the waits between the readings as Blocked. It also sets the thread's rate. In mode trace there
 * are no samples, and only waits of the thread's own choice are written. */
#pragma once

#include "capture/channel/layout.h"
#include "capture/collector/drain.h"

/* Of the thread that was read: how long it had waited just before, and what all others had used by then. */
typedef struct {
    gint64 ns, wait_ns, others_cpu_ns;
} RlsTimingPoint;

typedef struct RlsReadingReader RlsReadingReader;

/* What the readers of one process share. */
typedef struct {
    GHashTable *threads;    /* the system ids of those that are sampled or have a track */
    gint64 cpu_ns;          /* that those have used */
    guint64 silent_seconds; /* of it in which a thread had a timer, and yet no sample came */
} RlsSampledThreads;

RlsReadingReader *rls_reading_reader_new(RlsThreadArea *area, RlsSampledThreads *sampled);
void rls_reading_reader_free(RlsReadingReader *self);
void rls_reading_reader_drain(RlsReadingReader *self, const RlsDrain *drain, Rls__Trace__Track *track);
/* Twice a second: lets a thread that has settled be sampled less often. Work before the window does not
 * count towards that. operations is the number that its area has had so far. */
void rls_reading_reader_pace(RlsReadingReader *self, guint64 operations, gboolean is_before_window);
/* RlsTimingPoint since the last call of rls_reading_reader_forget_points(), and the one before them. */
const GArray *rls_reading_reader_get_points(const RlsReadingReader *self);
void rls_reading_reader_forget_points(RlsReadingReader *self);
/* On CLOCK_MONOTONIC, of the last reading that is still in the ring; or 0. */
gint64 rls_reading_reader_find_last_ns(const RlsReadingReader *self);
