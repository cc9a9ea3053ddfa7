/* Analyses the events of one part of our own traces, and adds what they come to to its sums. */
#pragma once

#include "plot_index/readers/rls/file-stacks.h"
#include "plot_index/readers/rls/segments.h"
#include "plot_index/readers/rls/sums.h"

typedef struct {
    RlsSummary *summary; /* gets the problems */
    gsize memory;        /* see RlsUnit */
    RlsSums *sums;
    RlsStacks *stacks; /* NULL if the part has none */
    const RlsSums
        *before;   /* what ends where a segment goes back, for its launches and its open step. May be sums */
    gpointer view; /* from the summary's hooks, or NULL */
    /* For a caller that goes through one file bit by bit: its definitions so far, and how far it had looked.
     */
    RlsFileStacks *numbers;
    gint64 read_until_ns;
} RlsAnalysis;

/* The segments, of which there is at least one, are in the order of their starts. */
gboolean rls_analysis_run(const RlsAnalysis *self, const RlsSegment *segments, guint count, GError **error);
