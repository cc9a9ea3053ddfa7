#include "plot_index/analysis/histogram.h"

#include <string.h>

#include "plot_index/model/summary.h"

/* Of a bucket, so that no sum of them overflows. */
#define MAX_COUNT (G_GINT64_CONSTANT(1) << 44)

static guint bucket_of(gint64 ns)
{
    guint shift = 63 - __builtin_clzll((guint64)ns | 32) - 5;
    return 32 * shift + (guint)(ns >> shift);
}

static gint64 middle_of(guint bucket)
{
    guint shift = bucket < 64 ? 0 : bucket / 32 - 1;
    return ((gint64)(bucket - 32 * shift) << shift) + (((gint64)1 << shift) >> 1);
}

static void widen(RlsHistogram *self, guint bucket)
{
    guint first = self->counts ? MIN(self->first, bucket) : bucket;
    guint size = MAX(self->first + self->size, bucket + 1) - first;
    gint64 *counts = g_new0(gint64, size);
    if (self->counts)
        memcpy(counts + (self->first - first), self->counts, self->size * sizeof *counts);
    else
        self->least = G_MAXINT64;
    g_free(self->counts);
    self->counts = counts;
    self->first = first;
    self->size = size;
}

void rls_histogram_add(RlsHistogram *self, gint64 ns)
{
    guint bucket = bucket_of(ns);
    if (G_UNLIKELY(bucket - self->first >= self->size))
        widen(self, bucket);
    self->counts[bucket - self->first]++;
    self->least = MIN(self->least, ns);
    self->most = MAX(self->most, ns);
}

void rls_histogram_add_bucket(RlsHistogram *self, gint64 bucket, gint64 count)
{
    if (bucket < 0 || bucket > bucket_of(G_MAXINT64) || count <= 0)
        return;
    if (bucket - self->first >= self->size || bucket < self->first)
        widen(self, (guint)bucket);
    gint64 *known = &self->counts[bucket - self->first];
    *known = MIN(*known + MIN(count, MAX_COUNT), MAX_COUNT);
}

gint64 rls_histogram_get_percentile(const RlsHistogram *self, guint percent)
{
    if (!self->counts)
        return RLS_UNKNOWN;
    gint64 total = 0;
    for (guint i = 0; i < self->size; i++)
        total += self->counts[i];
    gint64 wanted = (total * percent + 99) / 100;
    guint at = 0;
    for (gint64 seen = self->counts[0]; seen < wanted; seen += self->counts[at])
        at++;
    return CLAMP(middle_of(self->first + at), self->least, self->most);
}

char *rls_histogram_to_text(const RlsHistogram *self)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < self->size; i++) {
        char pair[40];
        if (self->counts[i] == 0)
            continue;
        g_snprintf(pair, sizeof pair, " %u:%" G_GINT64_FORMAT, self->first + i, self->counts[i]);
        g_string_append(text, pair + (text->len == 0));
    }
    return g_string_free(text, FALSE);
}

void rls_histogram_clear(RlsHistogram *self)
{
    g_free(self->counts);
    *self = (RlsHistogram){0};
}
