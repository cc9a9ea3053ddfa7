/* Turns one thread's samples into a category and a stack each. It mirrors the thread's cache of places. */
#pragma once

#include "capture/collector/code-map.h"

typedef struct RlsSampleReader RlsSampleReader;

/* Any record of a thread's ring of readings. */
typedef union {
    RlsRecordHead head;
    RlsClockReading reading;
    RlsFirstRecord first;
    RlsSampleRecord sample;
    RlsPlaceRecord place;
    RlsStackRecord stack;
} RlsReadingRecord;

RlsSampleReader *rls_sample_reader_new(void);
void rls_sample_reader_free(RlsSampleReader *self);
/* For a record of a place or a stack. */
void rls_sample_reader_define(RlsSampleReader *self, const RlsReadingRecord *record);
/* Returns the label of its category. The stack lasts until the next call. */
guint32 rls_sample_reader_read(RlsSampleReader *self, RlsCodeMap *code, const RlsSampleRecord *record,
                               const GPtrArray **stack);
