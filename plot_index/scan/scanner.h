/* Streams the records of a trace-event JSON file of any size. Damage costs only the records that it touches,
 * and each kind becomes a problem of the summary. */
#pragma once

#include "plot_index/model/summary.h"
#include "plot_index/scan/record.h"
#include "plot_index/source/source.h"

#define RLS_MAX_RECORD_BYTES (64 << 20)

typedef struct {
    /* The spans last for the call. FALSE stops the scan. */
    gboolean (*record)(const RlsRecord *record, gpointer data);
    /* Any other top-level entry. json is its text, quotes included, or missing if that is large. May be NULL.
     */
    void (*entry)(RlsSpan key, RlsSpan json, gpointer data);
    gpointer data;
    gsize buffer_size; /* 0 chooses */
    gboolean portable; /* use no vector instructions */
} RlsScanHandler;

/* Fails if the file was damaged before its first record, and with RLS_ERROR_EMPTY if it has no list of
 * events. */
gboolean rls_scan_trace(RlsSource *source, RlsSummary *summary, const RlsScanHandler *handler,
                        GError **error);
