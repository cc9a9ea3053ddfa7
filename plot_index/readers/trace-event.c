#include "plot_index/readers/trace-event.h"

void rls_trace_event_add_problem(const RlsRecord *record, const char *path, RlsSummary *summary,
                                 const char *kind, const char *message)
{
    char place[32];
    g_snprintf(place, sizeof place, "byte %" G_GINT64_FORMAT, record->offset);
    rls_summary_add_problem(summary, path, place, kind, 1, "%s", message);
}

static RlsSpan shorten(RlsSpan span)
{
    return (RlsSpan){span.data, MIN(span.size, RLS_MAX_NAME_BYTES)};
}

char *rls_trace_event_dup_text(RlsSpan span)
{
    return rls_span_dup_text(shorten(span), NULL);
}

char *rls_trace_event_dup_name(const RlsRecord *record, const char *path, RlsSummary *summary)
{
    gboolean repaired = FALSE;
    char *name =
        record->name.size ? rls_span_dup_text(shorten(record->name), &repaired) : g_strdup(RLS_UNNAMED);
    summary->has_cut_name |= record->name.size > RLS_MAX_NAME_BYTES;
    if (repaired)
        rls_trace_event_add_problem(record, path, summary, "repaired-name",
                                    "a name holds bytes that are not UTF-8, or bare backslashes; repaired");
    return name;
}

gboolean rls_trace_event_read_times(const RlsRecord *record, gint64 base_ns, const char *path,
                                    RlsSummary *summary, RlsEvent *event)
{
    gint64 length = 0;
    gboolean has_length = *record->ph.data == 'X';
    RlsSpan given = record->dur.data ? record->dur : record->tdur;
    if (!rls_span_to_fixed(record->ts, 3, &event->start) ||
        (has_length && !rls_span_to_fixed(given, 3, &length)) || length < 0 ||
        event->start + length > RLS_TIME_LIMIT - base_ns) {
        rls_trace_event_add_problem(
            record, path, summary, "impossible-time",
            "an event's ts or dur is missing, negative in length, or too large for microseconds; dropped");
        return FALSE;
    }
    if (G_UNLIKELY(has_length && !record->dur.data))
        rls_trace_event_add_problem(record, path, summary, "cpu-time-only",
                                    "an event has no dur; its CPU time, tdur, stands in");
    event->start += base_ns;
    event->end = event->start + length;
    return TRUE;
}
