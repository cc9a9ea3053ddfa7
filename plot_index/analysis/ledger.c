#include <math.h>

#include "plot_index/analysis/ledger-private.h"
#include "plot_index/analysis/timeline.h"

static void tally_free(gpointer tally)
{
    rls_histogram_clear(&((RlsTally *)tally)->durations);
    g_free(tally);
}

void rls_ledger_init(RlsLedger *self, const RlsCatalog *catalog)
{
    *self = (RlsLedger){catalog, g_ptr_array_new_with_free_func(g_free),
                        g_ptr_array_new_with_free_func(tally_free)};
}

void rls_ledger_clear(RlsLedger *self)
{
    for (guint i = 0; i < self->accounts->len; i++)
        for (guint j = 0; j < self->catalog->categories->len; j++)
            g_free(((RlsAccount *)self->accounts->pdata[i])->shares[j].entries);
    g_ptr_array_unref(self->accounts);
    g_ptr_array_unref(self->tallies);
    rls_int_map_clear(&self->account_places);
    rls_int_map_clear(&self->tally_places);
}

RlsAccount *rls_ledger_get_account(RlsLedger *self, guint32 name)
{
    guint32 place = rls_int_map_get(&self->account_places, name);
    if (place)
        return self->accounts->pdata[place - 1];
    RlsAccount *account = g_malloc0(sizeof *account + self->catalog->categories->len * sizeof(RlsShare));
    account->name = name;
    g_ptr_array_add(self->accounts, account);
    rls_int_map_set(&self->account_places, name, self->accounts->len);
    return account;
}

RlsTally *rls_ledger_get_tally(RlsLedger *self, guint32 track, guint32 name, RlsAccount *parent)
{
    G_STATIC_ASSERT(RLS_MAX_LABELS + 3 < 1 << 22 && RLS_MAX_TRACKS < 1 << 20);
    guint64 key = (guint64)track << 44 | (guint64)(parent ? parent->name + 1 : 0) << 22 | name;
    guint32 place = rls_int_map_get(&self->tally_places, key);
    if (G_LIKELY(place))
        return self->tallies->pdata[place - 1];
    RlsTally *tally = g_new(RlsTally, 1);
    *tally = (RlsTally){track, name, parent, .covered = RLS_EMPTY_UNION};
    if (self->catalog->meanings[name].role == RLS_ROLE_OPERATION)
        tally->account = rls_ledger_get_account(self, name);
    g_ptr_array_add(self->tallies, tally);
    rls_int_map_set(&self->tally_places, key, self->tallies->len);
    return tally;
}

static const char *name_of(const RlsLedger *self, const RlsAccount *account)
{
    return account ? self->catalog->labels[account->name].name : NULL;
}

/* Moves Blocked time to the categories in which other threads worked meanwhile. */
static void credit_helpers(const RlsLedger *self, RlsAccount *account, guint gpu)
{
    guint blocked = self->catalog->blocked;
    double total = 0;
    for (guint i = 0; i < blocked; i++)
        total += (double)account->shares[i].helped_ns[gpu];
    gint64 *pool = &account->shares[blocked].ns[gpu];
    double scale = total > (double)*pool ? (double)*pool / total : 1;
    for (guint i = 0; i < blocked; i++) {
        gint64 due = MIN(llround((double)account->shares[i].helped_ns[gpu] * scale), *pool);
        account->shares[i].ns[gpu] += due;
        *pool -= due;
    }
}

/* Moves the Untraced time to the categories that samples saw. Rounding running totals keeps the sum exact. */
static void share_out(const RlsLedger *self, RlsAccount *account)
{
    guint untraced = self->catalog->untraced;
    for (guint gpu = 0; gpu < 2; gpu++)
        credit_helpers(self, account, gpu);
    double total = 0;
    for (guint i = 0; i <= untraced; i++)
        total += account->shares[i].weight;
    for (guint gpu = 0; gpu < 2 && total > 0; gpu++) {
        gint64 pool = account->shares[untraced].ns[gpu], given = 0;
        double running = 0;
        account->shares[untraced].ns[gpu] = 0;
        for (guint i = 0; i <= untraced; i++) {
            running += account->shares[i].weight;
            gint64 due = running < total ? MIN(llround((double)pool * (running / total)), pool) : pool;
            account->shares[i].ns[gpu] += due - given;
            given = due;
        }
    }
}

static void write_cells(const RlsLedger *self, RlsAccount *account, RlsPart *part)
{
    share_out(self, account);
    for (guint i = 0; i < self->catalog->categories->len; i++) {
        const RlsShare *share = &account->shares[i];
        const char *category = self->catalog->categories->pdata[i];
        for (guint source = 0; share->entries && source < self->catalog->categories->len; source++)
            if (share->entries[source] > 0)
                RLS_PART_ADD(part, RLS_ROWS_TRANSITIONS, RlsTransition, name_of(self, account),
                             self->catalog->categories->pdata[source], category, share->entries[source]);
        for (guint gpu = 0; gpu < 2; gpu++)
            if (share->ns[gpu] > 0)
                RLS_PART_ADD(part, RLS_ROWS_CELLS, RlsCell, name_of(self, account), category,
                             rls_category_get_resource(category, gpu), share->ns[gpu], RLS_UNKNOWN,
                             share->samples ? share->samples : RLS_UNKNOWN);
    }
}

static void write_tally(const RlsLedger *self, const RlsTally *tally, RlsPart *part)
{
    const char *thread = self->catalog->tracks[tally->track].name;
    const RlsLabel *label = &self->catalog->labels[tally->name];
    if (!tally->account) {
        RLS_PART_ADD(part, RLS_ROWS_FUNCTIONS, RlsFunction, thread,
                     tally->parent ? name_of(self, tally->parent) : RLS_NO_OPERATION, label->name,
                     label->category, tally->count, tally->covered.ns, tally->self_ns);
        return;
    }
    g_autofree char *histogram = rls_histogram_to_text(&tally->durations);
    RLS_PART_ADD(part, RLS_ROWS_OPERATIONS, RlsOperation, thread, label->name, name_of(self, tally->parent),
                 tally->count, tally->ns, tally->self_ns, rls_histogram_get_percentile(&tally->durations, 50),
                 rls_histogram_get_percentile(&tally->durations, 99),
                 part->gpu_busy_ns == RLS_UNKNOWN ? RLS_UNKNOWN : tally->covered.ns,
                 rls_summary_path(self->catalog->summary, histogram));
}

void rls_ledger_write(RlsLedger *self, RlsPart *part)
{
    for (guint i = 0; i < self->accounts->len; i++)
        write_cells(self, self->accounts->pdata[i], part);
    for (guint i = 0; i < self->tallies->len; i++)
        write_tally(self, self->tallies->pdata[i], part);
}
