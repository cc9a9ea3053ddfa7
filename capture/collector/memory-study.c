#include "capture/collector/memory-study.h"

#include <math.h>

/* A reading is close to a visit's end within this part of its length, or within this time. */
#define CLOSE_PART 6
#define CLOSE_NS 10000
/* The measured visits, scaled up to all, must come within this factor of the whole growth. */
#define MATCH_FACTOR 1.7
#define LEAST_VISITS 3
#define STANDARD_ERRORS 3

typedef struct {
    gint64 from_ns, to_ns, bytes;
} Reading;

typedef struct {
    double visits, measured;
    double bytes, squares; /* sums over the measured visits */
} Tally;

struct RlsMemoryStudy {
    GHashTable *tallies; /* operation to Tally */
    GArray *readings;
    guint used; /* readings that have been given to visits */
    /* The present visit. */
    const RlsTraceLabel *operation;
    gint64 start_ns; /* 0 if it began before the study */
    Reading first, last;
};

RlsMemoryStudy *rls_memory_study_new(void)
{
    RlsMemoryStudy self = {g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           g_array_new(FALSE, FALSE, sizeof(Reading))};
    return g_memdup2(&self, sizeof self);
}

void rls_memory_study_free(RlsMemoryStudy *self)
{
    g_hash_table_unref(self->tallies);
    g_array_unref(self->readings);
    g_free(self);
}

void rls_memory_study_add_reading(RlsMemoryStudy *self, gint64 from_ns, gint64 to_ns, gint64 bytes)
{
    g_array_append_vals(self->readings, &(Reading){from_ns, to_ns, bytes}, 1);
}

/* Gives the present visit the readings that ended by ns. */
static void use_readings(RlsMemoryStudy *self, gint64 ns)
{
    for (; self->used < self->readings->len; self->used++) {
        Reading reading = g_array_index(self->readings, Reading, self->used);
        if (reading.to_ns > ns)
            return;
        if (reading.from_ns < self->start_ns)
            continue;
        self->first = self->first.to_ns ? self->first : reading;
        self->last = reading;
    }
}

static void end_visit(RlsMemoryStudy *self, gint64 ns)
{
    Tally *tally = g_hash_table_lookup(self->tallies, self->operation);
    if (!tally)
        g_hash_table_insert(self->tallies, (gpointer)self->operation, tally = g_new0(Tally, 1));
    /* Visits too short for two readings could not be measured, and would only dilute the others. */
    if (ns - self->start_ns < CLOSE_NS / 2)
        return;
    tally->visits++;
    gint64 close_ns = MAX((ns - self->start_ns) / CLOSE_PART, CLOSE_NS);
    if (!self->first.to_ns || self->first.to_ns - self->start_ns > close_ns ||
        ns - self->last.from_ns > close_ns)
        return;
    /* What is freed at the very end shows only in the next reading. */
    if (self->used == self->readings->len)
        return;
    gint64 next_bytes = g_array_index(self->readings, Reading, self->used).bytes;
    double bytes = (double)(MIN(self->last.bytes, next_bytes) - self->first.bytes);
    tally->measured++;
    tally->bytes += bytes;
    tally->squares += bytes * bytes;
}

void rls_memory_study_enter(RlsMemoryStudy *self, const RlsTraceLabel *operation, gint64 ns)
{
    if (self->start_ns && operation == self->operation)
        return;
    use_readings(self, ns);
    if (self->start_ns)
        end_visit(self, ns);
    self->operation = operation;
    self->start_ns = ns;
    self->first = self->last = (Reading){0};
}

static gboolean accounts_for(const Tally *tally, double growth)
{
    if (tally->measured < LEAST_VISITS)
        return FALSE;
    double mean = tally->bytes / tally->measured, whole = mean * tally->visits;
    double variance = MAX(tally->squares - mean * tally->bytes, 0) / (tally->measured - 1);
    return mean > STANDARD_ERRORS * sqrt(variance / tally->measured) && whole * MATCH_FACTOR > growth &&
           whole < growth * MATCH_FACTOR;
}

gboolean rls_memory_study_conclude(RlsMemoryStudy *self, gint64 bytes, gint64 ns,
                                   const RlsTraceLabel **operation)
{
    use_readings(self, ns);
    g_array_remove_range(self->readings, 0, self->used);
    self->used = 0;
    guint matches = 0;
    GHashTableIter tallies;
    g_hash_table_iter_init(&tallies, self->tallies);
    for (gpointer key, tally; g_hash_table_iter_next(&tallies, &key, &tally);) {
        if (accounts_for(tally, (double)bytes)) {
            *operation = key;
            matches++;
        }
    }
    return matches == 1;
}
