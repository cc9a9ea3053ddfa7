#include "plot_index/indexer/pace.h"

/* A unit is read again once a microsecond has passed for each of its bytes, or its size has doubled or
 * halved. */
typedef struct {
    gint64 size, paid_at;
    gint64 changed_at; /* -1 if it has not changed since it was read */
} Account;

struct RlsPace {
    GHashTable *accounts;
    gint64 patience;
};

RlsPace *rls_pace_new(gint64 patience)
{
    return g_memdup2(&(RlsPace){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), patience},
                     sizeof(RlsPace));
}

void rls_pace_free(RlsPace *self)
{
    g_hash_table_unref(self->accounts);
    g_free(self);
}

gboolean rls_pace_is_due(RlsPace *self, const char *unit, gint64 size, gboolean resting, gint64 now)
{
    if (!g_hash_table_contains(self->accounts, unit))
        rls_pace_note_read(self, unit, 0, now);
    Account *account = g_hash_table_lookup(self->accounts, unit);
    if (account->changed_at < 0)
        account->changed_at = now;
    return (resting || now - account->changed_at >= self->patience) &&
           (now >= account->paid_at || size / 2 >= account->size || size <= account->size / 2);
}

void rls_pace_note_read(RlsPace *self, const char *unit, gint64 size, gint64 now)
{
    g_hash_table_insert(self->accounts, g_strdup(unit),
                        g_memdup2(&(Account){size, now + size, -1}, sizeof(Account)));
}
