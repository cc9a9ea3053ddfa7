/* Durations counted in buckets at most 1/32 wide, so a percentile is within 1.6%. Start it as {0}.
 *
 * A duration d below 64 ns is in bucket d; otherwise, with s = floor(log2 d) - 5, it is in 32 s + (d >> s).
 * Histograms merge by adding counts. */
#pragma once

#include <glib.h>

typedef struct {
    gint64 *counts; /* of buckets first to first + size - 1 */
    guint first, size;
    gint64 least, most;
} RlsHistogram;

void rls_histogram_add(RlsHistogram *self, gint64 ns);
/* Leaves least and most to the caller. Ignores a bucket that no duration falls in. */
void rls_histogram_add_bucket(RlsHistogram *self, gint64 bucket, gint64 count);
/* The nearest-rank percentile, or RLS_UNKNOWN if it is empty. */
gint64 rls_histogram_get_percentile(const RlsHistogram *self, guint percent);
/* "bucket:count" pairs, separated by spaces. */
char *rls_histogram_to_text(const RlsHistogram *self);
void rls_histogram_clear(RlsHistogram *self);
