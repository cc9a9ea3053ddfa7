/* Numbers the stacks of one trace file, and keeps the definitions that its next frame has to bring. */
#pragma once

#include "capture/collector/places.h"

typedef struct RlsStackTable RlsStackTable;

RlsStackTable *rls_stack_table_new(void);
void rls_stack_table_free(RlsStackTable *self);
/* 0 for NULL and for an empty stack. */
guint32 rls_stack_table_number(RlsStackTable *self, const GPtrArray *stack);
/* The reverse, for a number of this epoch. */
GPtrArray *rls_stack_table_dup_stack(const RlsStackTable *self, guint32 number);
/* It changes whenever the table starts afresh. */
guint64 rls_stack_table_get_epoch(const RlsStackTable *self);
/* What was numbered since the last call, or NULL. It lasts until the next call of any of these. */
Rls__Trace__Stacks *rls_stack_table_take_news(RlsStackTable *self);
/* For a moment when all numbers have been written. A table that has grown large starts afresh, and so does
 * one whose definitions may have been lost. */
void rls_stack_table_renew(RlsStackTable *self, gboolean is_needed);
