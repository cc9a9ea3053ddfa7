/* The operations and cells of a process that was read from outside, in mode "attach". It has no spans, so
 * each stack says in which operation it lies. */
#pragma once

#include "plot_index/model/stacks.h"

typedef struct RlsAttached RlsAttached;

/* stacks outlives the result. */
RlsAttached *rls_attached_new(const RlsStacks *stacks);
void rls_attached_free(RlsAttached *self);

gboolean rls_attached_is_in_operation(RlsAttached *self, guint32 stack);
/* Sets the time's operation and perhaps its category, and counts it. Its texts outlive self. */
void rls_attached_place(RlsAttached *self, RlsStackTime *time);
/* Replaces the part's cells and operations by those of the counted times. */
void rls_attached_write(const RlsAttached *self, RlsPart *part);
