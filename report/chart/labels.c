#include "report/chart/labels.h"

typedef struct {
    char *label;
    int place;
    gboolean used;
} Override;

struct RlsLabels {
    GHashTable *overrides; /* name → Override */
    int places;
    RlsSort sort;
};

static void free_override(gpointer override)
{
    g_free(((Override *) override)->label);
    g_free(override);
}

RlsLabels *rls_labels_new(RlsSort sort)
{
    RlsLabels *self = g_new(RlsLabels, 1);
    *self = (RlsLabels){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_override), 0, sort};
    return self;
}

void rls_labels_free(RlsLabels *self)
{
    g_hash_table_unref(self->overrides);
    g_free(self);
}

static Override *ensure_override(RlsLabels *self, const char *name)
{
    if (!g_hash_table_contains(self->overrides, name))
        g_hash_table_insert(self->overrides, g_strdup(name),
                            g_memdup2(&(Override){.place = G_MAXINT}, sizeof(Override)));
    return g_hash_table_lookup(self->overrides, name);
}

void rls_labels_rename(RlsLabels *self, const char *name, const char *label)
{
    Override *override = ensure_override(self, name);
    g_free(override->label);
    override->label = g_strdup(label);
}

void rls_labels_put_next(RlsLabels *self, const char *name)
{
    ensure_override(self, name)->place = self->places++;
}

gboolean rls_labels_was_used(const RlsLabels *self, const char *name)
{
    const Override *override = g_hash_table_lookup(self->overrides, name);
    return override && override->used;
}

static const Override *use_override(RlsLabels *self, const char *name)
{
    static const Override none = {.place = G_MAXINT};
    Override *override = self ? g_hash_table_lookup(self->overrides, name) : NULL;
    if (!override)
        return &none;
    override->used = TRUE;
    return override;
}

char *rls_labels_dup(RlsLabels *self, const char *name)
{
    const char *whole = use_override(self, name)->label;
    if (whole)
        return g_strdup(whole);
    g_auto(GStrv) parts = g_strsplit(name, RLS_NAME_JOINT, -1);
    for (char **part = parts; *part; part++) {
        const char *label = use_override(self, *part)->label;
        if (label) {
            g_free(*part);
            *part = g_strdup(label);
        }
    }
    return g_strjoinv(RLS_NAME_JOINT, parts);
}

int rls_labels_get_place(RlsLabels *self, const char *name)
{
    int place = use_override(self, name)->place;
    g_auto(GStrv) parts = g_strsplit(name, RLS_NAME_JOINT, -1);
    for (char **part = parts; *part && place == G_MAXINT; part++)
        place = use_override(self, *part)->place;
    return place;
}

RlsSort rls_labels_get_sort(const RlsLabels *self)
{
    return self ? self->sort : RLS_SORT_NONE;
}
