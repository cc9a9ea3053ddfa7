/* Numbers pairs of spans, so that a name is decoded once however often it occurs. Start it as {summary}. */
#pragma once

#include "plot_index/analysis/int-map.h"
#include "plot_index/model/summary.h"
#include "plot_index/scan/span.h"

typedef struct {
    RlsSummary *summary; /* which refuses too many bytes of them */
    RlsIntMap numbers;
    GPtrArray *pairs;
    gsize bytes;
    const void *recent[1024]; /* by a hash of their ends, which spares most long names a full one */
} RlsInterner;

/* Counted from 0 in order of first use. Pairs with different tags differ. The spans are padded, and count up
 * to RLS_MAX_NAME_BYTES. */
guint rls_interner_get(RlsInterner *self, RlsSpan first, RlsSpan second, guint tag);
/* It can be used again. */
void rls_interner_clear(RlsInterner *self);
