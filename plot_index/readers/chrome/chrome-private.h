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
