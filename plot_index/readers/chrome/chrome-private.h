/* A Chrome trace once it is scanned. What its events mean is left to the dialect of the tool that wrote it.
 */
#pragma once

#include "plot_index/analysis/timeline.h"
#include "plot_index/readers/json-document.h"
#include "plot_index/readers/python.h"
#include "plot_index/scan/record.h"

/* labels and tracks run parallel to the timeline's. */
typedef struct {
    const char *cat;
    gint64 events;
    gboolean linked, on_device; /* see rls_kineto_describe() */
} RlsChromeLabel;

typedef struct {
    const char *tid;
    guint process;
    gboolean on_device;
    gint64 events;
} RlsChromeTrack;

typedef struct {
    const char *pid;
    const char *name; /* may be NULL */
    gint64 events;
} RlsChromeProcess;

typedef struct {
    const char *path;
    RlsSummary *summary;
    RlsTimeline *timeline; /* at first, every label is an operation and every pid a process */
    GArray *labels, *tracks, *processes;
    json_t *header; /* the top-level entries that chrome.c lists; large ones are null */
    gint64 records; /* of every kind */
    gint64 base_ns; /* the epoch time of ts 0, where known; else 0 */
} RlsChrome;

typedef struct {
    gboolean (*recognise)(const RlsChrome *trace);
    /* Gives labels and tracks their meaning, and asks the timeline for parts. */
    void (*interpret)(RlsChrome *trace);
} RlsDialect;

extern const RlsDialect rls_kineto_dialect, rls_viztracer_dialect;

/* Asks for a part for each process that has events. */
void rls_chrome_add_process_parts(RlsChrome *self, const char *format);

/* From cat alone, while scanning: whether events carry args.correlation, and whether they are a device's. */
void rls_kineto_describe(RlsChromeLabel *label);

/* These three also serve the readers that scan records themselves, and note the problems that they meet. */
char *rls_chrome_dup_name(RlsSpan span);
char *rls_chrome_dup_event_name(const RlsRecord *record, const char *path, RlsSummary *summary);
/* Of an X, B or E record. base_ns lies between 0 and RLS_TIME_LIMIT. FALSE if the record is to be dropped. */
gboolean rls_chrome_read_times(const RlsRecord *record, gint64 base_ns, const char *path, RlsSummary *summary,
                               RlsEvent *event);

/* Pairs B records with E records, in any order. */
typedef struct RlsChromePairs RlsChromePairs;
RlsChromePairs *rls_chrome_pairs_new(gsize memory);
void rls_chrome_pairs_free(RlsChromePairs *self);
/* mark is an instant. FALSE once the disk is full; finishing then gives the error. */
gboolean rls_chrome_pairs_add(RlsChromePairs *self, const RlsEvent *mark, gboolean opens);
/* Adds the intervals to the timeline. Those never closed end at trace_end. */
gboolean rls_chrome_pairs_finish(RlsChromePairs *self, RlsTimeline *timeline, const char *path,
                                 RlsSummary *summary, gint64 trace_end, GError **error);

/* The name of an interval that has none. */
#define RLS_CHROME_UNNAMED "(unnamed)"
