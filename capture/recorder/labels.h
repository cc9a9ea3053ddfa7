/* Gives each distinct (kind, category, name) a number, for the life of the process. Takes no lock. */
#pragma once

#include "capture/recorder/binding.h"
#include "trace.pb-c.h"

#define RLS_MAX_LABELS 65536
#define RLS_MAX_NAME 1024 /* bytes; longer names are cut */

#define RLS_OPERATION RLS__TRACE__LABEL__KIND__OPERATION
#define RLS_TASK_OPERATION RLS__TRACE__LABEL__KIND__TASK_OPERATION
#define RLS_CALL RLS__TRACE__LABEL__KIND__CALL
#define RLS_KERNEL RLS__TRACE__LABEL__KIND__KERNEL
#define RLS_COUNTER RLS__TRACE__LABEL__KIND__COUNTER

typedef struct {
    Rls__Trace__Label message;
    uint32_t id;
    /* The rest belongs to the holder of the lock. */
    uint32_t index; /* among the labels of the batch numbered below */
    uint64_t batch;
    uint64_t unreported_pushes; /* that no rlscope_record_event() has repeated yet */
    bool is_known;              /* an operation that has occurred */
    char text[];
} RlsLabel;

/* When the table is full, gives the kind's label "(other)". */
RlsLabel *rls_label_intern(Rls__Trace__Label__Kind kind, const char *category, const char *name);
RlsLabel *rls_label_get(uint32_t id);

/* Each batch lists the labels that it uses, and its columns hold their places. These need the lock. */
#define RLS_MAX_BATCH_LABELS 8192
void rls_label_begin_batch(void);
uint32_t rls_label_index(RlsLabel *self);
Rls__Trace__Label **rls_label_get_indexed(size_t *count);
