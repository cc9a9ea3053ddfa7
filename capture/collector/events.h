/* Reads a thread's ring of events, and pairs their beginnings and ends into spans. */
#pragma once

#include "capture/channel/layout.h"
#include "capture/collector/drain.h"

typedef struct RlsEventReader RlsEventReader;

RlsEventReader *rls_event_reader_new(RlsThreadArea *area);
void rls_event_reader_free(RlsEventReader *self);
/* Later events stay in the ring. Spans that are open are written as such, and again by the next pass. */
void rls_event_reader_drain(RlsEventReader *self, const RlsDrain *drain);
/* As of the latest pass. */
Rls__Trace__Track *rls_event_reader_get_track(RlsEventReader *self);
/* Those that have begun, in all passes. */
guint64 rls_event_reader_count_operations(const RlsEventReader *self);
/* Of the last event that is still in the ring, or 0. */
guint64 rls_event_reader_find_last_ticks(const RlsEventReader *self);
