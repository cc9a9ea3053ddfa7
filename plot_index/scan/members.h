/* Steps through JSON that is in memory, for documents too large to be made into a tree. */
#pragma once

#include "plot_index/scan/skip.h"
#include "plot_index/scan/span.h"

typedef struct {
    const char *at, *end;
    gboolean is_object;
    gboolean damaged; /* the walk ended at text that is not JSON, which is where at points */
    RlsSkipFunc skip;
} RlsMembers;

/* The first value of a text that is followed by RLS_PADDING zero bytes. It is missing if it does not end. */
RlsSpan rls_members_find_root(const char *text, gsize size);
/* Before the first member of a list or an object. Any other value has none. */
RlsMembers rls_members_begin(RlsSpan container);
/* FALSE after the last. A null is a missing value. key may be NULL, and is left alone in a list. */
gboolean rls_members_next(RlsMembers *self, RlsSpan *key, RlsSpan *value);
/* Sets each of values to the object's member of the same place in keys, which ends with NULL. Returns where
 * the object is damaged, or NULL. */
const char *rls_members_pick(RlsSpan object, const char *const *keys, RlsSpan *values);
