/* A Chrome trace after scanning. A dialect, one for each tool that writes the format, then interprets it. */
#pragma once

#include "plot_index/analysis/timeline.h"
#include "plot_index/readers/json-document.h"
#include "plot_index/readers/python.h"
#include "plot_index/scan/record.h"

/* Where events of one category take place. */
typedef enum {
    RLS_CHROME_HOST,
    RLS_CHROME_DEVICE,
    RLS_CHROME_EITHER,
} RlsChromeSide;

/* What the file says of each of the timeline's labels, and of each of its tracks, under the same numbers. */
typedef struct {
    const char *cat;
    gint64 events;
    /* Set by the dialects' describe functions. */
    gboolean linked;       /* its events carry args.correlation */
    gboolean names_thread; /* its cat tells what a thread is for */
    RlsChromeSide side;
} RlsChromeLabel;

typedef struct {
    const char *tid;
    guint process;
    RlsChromeSide side;
    const char *naming_cat; /* that of one of its labels with names_thread, or NULL */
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
    json_t *header;        /* the top-level entries that chrome.c lists; large ones are null */
    gint64 records;        /* of every kind */
    gint64 base_ns;        /* the epoch time of ts 0, where known; else 0 */
    const char *why_empty; /* a dialect's own message for a trace that gives no part, or NULL */
    RlsLabelFrame *frames; /* by label; NULL until rls_chrome_add_frames() */
} RlsChrome;

typedef struct {
    gboolean (*recognise)(const RlsChrome *trace);
    /* Sets the roles and categories of labels and tracks, and asks the timeline for parts. */
    void (*interpret)(RlsChrome *trace);
    /* Called for each new label during the scan, before the dialect is known, so it goes by cat alone. May be
     * NULL. */
    void (*describe)(RlsChromeLabel *label);
} RlsDialect;

/* Asks for stacks. Each label's frame starts as a compiled function of its name, which the dialect may
 * change. */
void rls_chrome_add_frames(RlsChrome *self);
/* Asks for a part for each process that has events. */
void rls_chrome_add_process_parts(RlsChrome *self, const char *format);
