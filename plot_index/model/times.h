/* Arithmetic on nanoseconds that cannot overflow. */
#pragma once

#include <glib.h>

/* No time lies further from 0, in nanoseconds (the year 2115), so that a difference of two cannot overflow.
 */
#define RLS_TIME_LIMIT G_GINT64_CONSTANT(4600000000000000000)

/* A sum of durations that stops at the largest value instead of overflowing. */
static inline gint64 rls_add_times(gint64 a, gint64 b)
{
    gint64 sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? G_MAXINT64 : sum;
}
