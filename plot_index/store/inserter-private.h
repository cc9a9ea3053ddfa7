/* Stores structures as the rows of a table. It gives SQLite many rows at a time, which is twice as fast. */
#pragma once

#include "plot_index/store/schema-private.h"

#define RLS_INSERTER_ROWS 32

/* Set db and table, and zero the rest. */
typedef struct {
    RlsDb *db;
    const RlsStoredTable *table;
    guint count;
    gint64 owners[RLS_INSERTER_ROWS];
    const void *rows[RLS_INSERTER_ROWS];
    sqlite3_stmt *for_many;
} RlsInserter;

/* row and its texts must stay as they are until the flush. */
void rls_inserter_add(RlsInserter *self, gint64 owner, const void *row);
/* Stores the rows that still wait. */
void rls_inserter_flush(RlsInserter *self);
