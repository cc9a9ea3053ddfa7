/* Hands the chosen stacks to a writer, thread by thread, with the marks of model/stack-marks.h. */
#pragma once

#include <stdio.h>

#include "plot_index/store/store.h"

/* Equal frames are one pointer for as long as the walk lasts. */
typedef struct {
    const char *name, *file; /* file may be NULL */
    gint64 line;             /* or RLS_UNKNOWN */
    const char *text;        /* all three, as the table "stacks" shows them */
    guint number;            /* the writer's own; at first 0 */
} RlsExportedFrame;

typedef struct {
    /* row is one of stack-threads.sql. */
    void (*begin_thread)(gpointer data, FILE *file, sqlite3_stmt *row);
    /* frames starts with the operation. samples may be RLS_UNKNOWN. */
    void (*add_stack)(gpointer data, FILE *file, const GPtrArray *frames, gboolean waits, gint64 ns,
                      gint64 samples);
    /* These two may be NULL. */
    void (*end_thread)(gpointer data, FILE *file);
    void (*end)(gpointer data, FILE *file);
} RlsStackWriter;

/* The file appears whole or not at all. Fails if no chosen part has stacks. */
gboolean rls_stack_walk_write(RlsDb *db, gboolean all_phases, const RlsStackWriter *writer, gpointer data,
                              const char *path, GError **error);
