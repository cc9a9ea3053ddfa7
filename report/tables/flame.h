/* The table behind a flame graph. */
#pragma once

#include "report/tables/dataset.h"

/* Stands for time whose stack is not known. */
#define RLS_UNKNOWN_STACK "(stack not known)"

/* The time of a frame itself in one slice of a bar: see queries/slices.sql. */
typedef struct {
    gint64 bar, slice;
    guint frame;          /* its row */
    const char *category; /* the dataset's; NULL for a wait for a core */
    double ns;
} RlsFrameTime;

typedef struct {
    /* Without these it has only the lead thread of each driver, or of the mean of the ranks, unless --where
     * names processes or threads. */
    gboolean all_processes, all_threads;
    guint most_graphs;    /* 0 for all */
    gboolean by_function; /* the lines of an own function are one frame, as those of a library's always are */
    gboolean all_frames;  /* no frame is folded, but for depth */
    guint depth;          /* the most rows; 0 for any number */
    double least_share;   /* frames with less of their graph's time have no row */
    double visible_share; /* frames with less do not count towards depth */
    GArray *history;      /* gets the RlsFrameTime of lead threads; may be NULL */
} RlsFlameRequest;

/* A graph for each workload, config, process and thread of a typical run, and a row for each of its frames.
 * A row comes before those that it calls, which have the next depth. Operations have depth 0.
 *
 * Columns: workload, config, process, thread, operation, depth, kind (see call-tree.h), name, function, file,
 * line, category, seconds, self_seconds, ready_seconds, percent, repetitions and line_hash.
 *
 * graphs, unless it is NULL, is set to how many there would be without most_graphs. */
RlsTable *rls_dataset_new_flame(RlsDataset *self, const RlsFlameRequest *request, guint *graphs,
                                GError **error);
