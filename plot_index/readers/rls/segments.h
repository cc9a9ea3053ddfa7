/* Cuts one of our own trace files into segments: the stretches that its process spent in each phase. */
#pragma once

#include "plot_index/readers/reader.h"
#include "plot_index/readers/rls/late-records.h"

/* Programs report times in whole microseconds. */
#define RLS_REPORTED_PRECISION_NS 1000

typedef struct {
    const char *path, *machine, *process, *phase; /* the summary's */
    const char *title, *parent;                   /* the same, or NULL */
    gint64 pid, rank;
    gboolean named_itself, has_stacks;
    gboolean is_traced, is_attached; /* by its mode */
    const RlsLate *late;             /* of its process; complete once every file has been scanned */
    gint64 start_ns, end_ns;
    gboolean first, last;   /* of its file */
    gboolean unfinished;    /* the file has no end */
    gint64 frames;          /* that were whole when the file was scanned; a live file has more later */
    gint64 loop_ns, cpu_ns; /* see RlsPart */
    gint64 progress_ns, progress_steps, total_steps; /* 0 where unknown */
} RlsSegment;

/* Appends the file's segments, and gives the summary its metadata and problems. Its late frames join
 * processes, a table of rls_late_new_table(). Decodes no events. */
gboolean rls_segments_scan(const char *path, RlsSummary *summary, GArray *segments, GHashTable *processes,
                           GError **error);
