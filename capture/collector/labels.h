/* A process's labels, by the numbers that it gave them. */
#pragma once

#include <glib.h>

#include "capture/channel/vocabulary.h"
#include "trace.pb-c.h"

typedef struct {
    Rls__Trace__Label message;
    guint32 index; /* among the labels of the frame numbered below */
    guint64 frame;
    guint64 unreported_pushes; /* that no rlscope_record_event() has repeated yet */
} RlsTraceLabel;

typedef struct {
    GPtrArray *numbered; /* RlsTraceLabel */
    GHashTable *counters;
} RlsTraceLabels;

void rls_trace_labels_init(RlsTraceLabels *self);
void rls_trace_labels_clear(RlsTraceLabels *self);
/* Passes over a definition that is not the next. */
void rls_trace_labels_define(RlsTraceLabels *self, guint32 number, RlsLabelText text);
/* The label that counts what counter does, in this operation. */
RlsTraceLabel *rls_trace_labels_find_counter(RlsTraceLabels *self, const RlsTraceLabel *counter,
                                             const RlsTraceLabel *operation);

/* fallback is one of the fixed labels, for a number that was never defined. */
static inline RlsTraceLabel *rls_trace_labels_get(const RlsTraceLabels *self, guint32 number,
                                                  guint32 fallback)
{
    return self->numbered->pdata[number < self->numbered->len ? number : fallback];
}

static inline gboolean rls_trace_label_is_operation(const RlsTraceLabel *label)
{
    return label->message.kind == RLS__TRACE__LABEL__KIND__OPERATION ||
           label->message.kind == RLS__TRACE__LABEL__KIND__TASK_OPERATION;
}
