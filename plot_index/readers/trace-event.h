/* Decodes the fields of a trace-event record, for every reader of that JSON format. Where a function takes a
 * summary, it adds the problems that it meets. */
#pragma once

#include "plot_index/analysis/event.h"
#include "plot_index/readers/reader.h"
#include "plot_index/scan/record.h"

/* Any string or number of a record, cut at RLS_MAX_NAME_BYTES. */
char *rls_trace_event_dup_text(RlsSpan span);
/* The record's name, or RLS_UNNAMED. */
char *rls_trace_event_dup_name(const RlsRecord *record, const char *path, RlsSummary *summary);
/* Sets the event's start and end from an X, B or E record, and adds base_ns, which lies between 0 and
 * RLS_TIME_LIMIT. Returns FALSE if the times are impossible, and the record must be dropped. */
gboolean rls_trace_event_read_times(const RlsRecord *record, gint64 base_ns, const char *path,
                                    RlsSummary *summary, RlsEvent *event);
/* Adds a problem whose place is the record's offset. */
void rls_trace_event_add_problem(const RlsRecord *record, const char *path, RlsSummary *summary,
                                 const char *kind, const char *message);
