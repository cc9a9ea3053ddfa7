/* Which rows a section shows when it has no room for all. */
#pragma once

#include <glib.h>

/* second decides where first is equal. NaN is less than any number. */
typedef struct {
    double first, second;
} RlsPriority;

/* A flag for each of count rows, set for the limit highest. Of equal ones the earlier win. The caller frees
 * the flags. */
gboolean *rls_pick_highest(const RlsPriority *priorities, guint count, guint limit);
