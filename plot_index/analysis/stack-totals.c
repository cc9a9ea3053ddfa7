#include <math.h>
#include <string.h>

#include "plot_index/analysis/stack-totals-private.h"

/* Waits that were seen explain an operation's time off the CPU if they cover this share of it. Much of a very
 * short wait is the waking up, in which no look sees it, so many looks need to cover less. */
#define LEAST_COVERAGE 0.25
#define MANY_LOOKS 5
#define LEAST_COVERAGE_OF_MANY 0.05

typedef enum {
    RUNNING,
    READY, /* measured, and given no core */
    WAITING,
    N_STATES
} State;

/* Entries are sorted by these fields, in this order. */
enum {
    IS_LEAD,
    OPERATION,
    ACTIVITY,
    STATE,
    CATEGORY,
    LABEL, /* of a wait, else 0 */
    TRACK,
    STACK,
    BIN,
    N_FIELDS
};

typedef struct {
    guint32 key[N_FIELDS];
    gint64 weight, samples;
} Entry;

typedef struct {
    Entry *const *entries;
    guint count;
    gint64 weight, samples;
} Range;

struct RlsStackTotals {
    const RlsCatalog *catalog;
    GHashTable *entries;
    const RlsStackSink *sink;
};

static guint hash_entry(gconstpointer entry)
{
    guint hash = 0;
    for (guint i = 0; i < N_FIELDS; i++)
        hash = (hash ^ ((const Entry *)entry)->key[i]) * 0x9e3779b1U + (hash >> 15);
    return hash;
}

static gboolean equal_entries(gconstpointer a, gconstpointer b)
{
    return memcmp(((const Entry *)a)->key, ((const Entry *)b)->key, sizeof((Entry *)0)->key) == 0;
}

RlsStackTotals *rls_stack_totals_new(const RlsCatalog *catalog)
{
    RlsStackTotals *self = g_new(RlsStackTotals, 1);
    *self = (RlsStackTotals){catalog, g_hash_table_new_full(hash_entry, equal_entries, g_free, NULL)};
    return self;
}

void rls_stack_totals_free(RlsStackTotals *self)
{
    g_hash_table_unref(self->entries);
    g_free(self);
}

void rls_stack_totals_add(RlsStackTotals *self, const RlsSighting *sighting, const RlsEvent *event)
{
    const RlsCatalog *catalog = self->catalog;
    const RlsLabel *label = &catalog->labels[event->label];
    gboolean is_wait = label->role == RLS_ROLE_WAIT;
    gint64 weight = is_wait       ? event->link * G_GINT64_CONSTANT(1000)
                    : event->link ? event->link
                                  : event->end - event->start;
    /* Inside a call to the GPU, the thread waits for the GPU, whatever the kernel says of it. */
    State state = !is_wait || rls_catalog_is_gpu_call(catalog, sighting->activity) ? RUNNING
                  : g_str_equal(label->name, RLS_WAIT_CPU)                         ? READY
                                                                                   : WAITING;
    guint32 category = sighting->activity != catalog->untraced ? sighting->activity
                       : is_wait                               ? catalog->blocked
                                                               : catalog->infos[event->label].category;
    Entry wanted = {{sighting->is_lead, sighting->operation->name, sighting->activity, state, category,
                     state == RUNNING ? 0 : event->label, event->track, event->order,
                     sighting->is_lead ? sighting->bin : 0}};
    Entry *entry = g_hash_table_lookup(self->entries, &wanted);
    if (!entry)
        g_hash_table_add(self->entries, entry = g_memdup2(&wanted, sizeof wanted));
    entry->weight = rls_add_times(entry->weight, weight);
    entry->samples++;
}

static int compare_keys(const guint32 *a, const guint32 *b, guint fields)
{
    for (guint i = 0; i < fields; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    return compare_keys((*(Entry *const *)a)->key, (*(Entry *const *)b)->key, N_FIELDS);
}

/* The lead's entries of one operation, activity and state. */
static Range find_range(const GPtrArray *sorted, guint32 operation, guint32 activity, State state)
{
    const guint32 key[] = {TRUE, operation, activity, state};
    Entry *const *entries = (Entry *const *)sorted->pdata;
    guint first = 0;
    for (guint end = sorted->len; first < end;) {
        guint middle = (first + end) / 2;
        if (compare_keys(entries[middle]->key, key, G_N_ELEMENTS(key)) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    Range range = {first < sorted->len ? entries + first : NULL};
    for (guint i = first; i < sorted->len && !compare_keys(entries[i]->key, key, G_N_ELEMENTS(key)); i++) {
        range.weight = rls_add_times(range.weight, entries[i]->weight);
        range.samples += entries[i]->samples;
        range.count++;
    }
    return range;
}

static void write_entry(const RlsStackTotals *self, const Entry *entry, gint64 ns)
{
    const RlsCatalog *catalog = self->catalog;
    const guint32 *key = entry->key;
    const RlsLabel *wait = key[STATE] == RUNNING ? &(RlsLabel){NULL} : &catalog->labels[key[LABEL]];
    const RlsPeriod *period = key[BIN] ? &catalog->history->periods[key[BIN] - 1] : &(RlsPeriod){0};
    if (ns > 0)
        self->sink->add(
            &(RlsStackTime){catalog->tracks[key[TRACK]].name, catalog->labels[key[OPERATION]].name,
                            catalog->categories->pdata[key[CATEGORY]], wait->name, wait->holder, key[STACK],
                            key[IS_LEAD] != 0, ns, key[STATE] == READY ? RLS_UNKNOWN : entry->samples,
                            period->slice, period->slow_step},
            self->sink->data);
}

/* Divides ns by the weights, and returns what it gave out. Rounding running totals keeps the sum exact. With
 * like, the entries give only their thread, stack and bin. */
static gint64 divide(const RlsStackTotals *self, Range range, gint64 ns, const Entry *like)
{
    gint64 running = 0, given = 0;
    for (guint i = 0; i < range.count && range.weight > 0; i++) {
        running = rls_add_times(running, range.entries[i]->weight);
        gint64 due = running < range.weight
                         ? MIN(llround((double)ns * ((double)running / (double)range.weight)), ns)
                         : ns;
        Entry entry = like ? *like : *range.entries[i];
        entry.key[TRACK] = range.entries[i]->key[TRACK];
        entry.key[STACK] = range.entries[i]->key[STACK];
        entry.key[BIN] = range.entries[i]->key[BIN];
        write_entry(self, &entry, due - given);
        given = due;
    }
    return given;
}

static void write_unseen(const RlsStackTotals *self, const RlsOperationCells *cells, guint category,
                         const char *wait, gint64 ns)
{
    if (ns > 0)
        self->sink->add(&(RlsStackTime){cells->lead_name, self->catalog->labels[cells->name].name,
                                        self->catalog->categories->pdata[category], wait, NULL, RLS_NO_STACK,
                                        TRUE, ns, RLS_UNKNOWN},
                        self->sink->data);
}

static void write_lead(const RlsStackTotals *self, const GPtrArray *sorted, const RlsOperationCells *cells,
                       guint activity)
{
    const RlsCatalog *catalog = self->catalog;
    gint64 running = cells->by_category[activity].running_ns,
           waiting = cells->by_category[activity].waiting_ns;
    if (running == 0 && waiting == 0)
        return;
    Range sampled = find_range(sorted, cells->name, activity, RUNNING);
    running -= divide(self, sampled, running, NULL);
    write_unseen(self, cells, activity, NULL, running);

    /* Lacking a core favours no line, so that time goes where the thread was seen to run. */
    Range ready = find_range(sorted, cells->name, activity, READY);
    if (ready.count && sampled.weight)
        waiting -= divide(self, sampled, MIN(ready.weight, waiting), ready.entries[0]);
    else
        waiting -= divide(self, ready, MIN(ready.weight, waiting), NULL);
    Range seen = find_range(sorted, cells->name, activity, WAITING);
    double least = seen.samples < MANY_LOOKS ? LEAST_COVERAGE : LEAST_COVERAGE_OF_MANY;
    waiting -=
        divide(self, seen, (double)seen.weight < least * (double)waiting ? seen.weight : waiting, NULL);
    write_unseen(self, cells, activity == catalog->untraced ? catalog->blocked : activity, RLS_WAIT_UNKNOWN,
                 waiting);
}

void rls_stack_totals_write(RlsStackTotals *self, const RlsTotals *totals, const RlsStackSink *sink)
{
    self->sink = sink;
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(g_hash_table_size(self->entries));
    GHashTableIter iterator;
    gpointer found;
    for (g_hash_table_iter_init(&iterator, self->entries); g_hash_table_iter_next(&iterator, &found, NULL);)
        g_ptr_array_add(sorted, found);
    g_ptr_array_sort(sorted, compare_entries);
    for (guint i = 0; i < totals->operations->len; i++)
        for (guint activity = 0; activity < self->catalog->categories->len; activity++)
            write_lead(self, sorted, totals->operations->pdata[i], activity);
    for (guint i = 0; i < sorted->len; i++) {
        const Entry *entry = sorted->pdata[i];
        if (!entry->key[IS_LEAD])
            write_entry(self, entry, entry->weight);
    }
}
