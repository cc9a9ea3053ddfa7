/* The finest projection gives the cells; each coarser one fills only what the finer ones leave out. */
#include "plot_index/model/times.h"
#include "plot_index/readers/rlscope/venn.h"

typedef struct {
    RlsSummary *summary;
    GArray *cells;
    GHashTable *places;  /* of the cells, from 1, by key */
    GHashTable *covered; /* Cover, by operation and resource, and by resource alone */
} Merge;

typedef struct {
    gint64 ns, slack;
} Cover;

static Cover *cover_of(Merge *self, const char *operation, const char *resource)
{
    g_autofree char *key = g_strconcat(resource, operation ? "\n" : NULL, operation, NULL);
    Cover *cover = g_hash_table_lookup(self->covered, key);
    if (!cover)
        g_hash_table_insert(self->covered, g_steal_pointer(&key), cover = g_new0(Cover, 1));
    return cover;
}

static void add_cell(Merge *self, const RlsVennFile *file, RlsCell cell)
{
    Cover *covers[] = {cover_of(self, cell.operation, cell.resource), cover_of(self, NULL, cell.resource)};
    for (guint i = 0; i < G_N_ELEMENTS(covers); i++) {
        covers[i]->ns = rls_add_times(covers[i]->ns, cell.ns);
        covers[i]->slack += file->rounded ? 2 : 0;
    }
    if (cell.ns == 0)
        return;
    char *key = rls_venn_dup_cell_key(&cell);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(self->places, key));
    if (place) {
        RlsCell *known = &g_array_index(self->cells, RlsCell, place - 1);
        known->ns = rls_add_times(known->ns, cell.ns);
    } else {
        g_array_append_val(self->cells, cell);
        place = self->cells->len;
    }
    g_hash_table_replace(self->places, key, GUINT_TO_POINTER(place));
}

char *rls_venn_dup_cell_key(const RlsCell *cell)
{
    return g_strjoin("\xff", cell->operation, cell->category, cell->resource, NULL);
}

static const char *category_of(const GPtrArray *labels)
{
    const char *first = RLS_UNTRACED;
    for (guint i = 0; i < labels->len; i++) {
        const char *category = rls_category_from_stored(labels->pdata[i]);
        if (!g_str_equal(category, RLS_GPU) && !g_str_has_prefix(category, "Profiling: ") &&
            rls_category_compare(category, first) < 0)
            first = category;
    }
    return first;
}

/* Adds the part of a coarse cell that cover does not account for. */
static void fill(Merge *self, const RlsVennFile *file, RlsCell cell, const Cover *cover)
{
    gint64 slack = cover->ns > 0 ? cover->slack + (file->rounded ? 2 : 0) : 0;
    cell.ns -= cover->ns;
    if (cell.ns > slack)
        add_cell(self, file, cell);
    else if (cell.ns < -slack)
        rls_summary_add_problem(self->summary, file->path, NULL, "projections-disagree", 1,
                                "gives less time than the finer files beside it add up to; theirs is used");
}

static void add_file(Merge *self, const RlsVennFile *file)
{
    RlsCell whole = {RLS_NO_OPERATION, RLS_UNTRACED, RLS_UNKNOWN_RESOURCE, 0, RLS_UNKNOWN, RLS_UNKNOWN};
    for (guint i = 0; i < file->regions->len; i++) {
        const RlsRegion *region = &g_array_index(file->regions, RlsRegion, i);
        RlsCell cell = whole;
        cell.ns = region->ns;
        if (file->type == RLS_OVERLAP_CATEGORY) {
            cell.operation = file->operation ? file->operation : RLS_NO_OPERATION;
            cell.category = category_of(region->labels);
            cell.resource = file->resource ? file->resource : rls_venn_resource_of(region->labels);
            add_cell(self, file, cell);
        } else if (file->type == RLS_OVERLAP_OVERHEAD) {
            whole.ns = rls_add_times(whole.ns, region->ns);
        } else if (file->type == RLS_OVERLAP_OPERATION && cell.ns > 0) {
            cell.operation = rls_venn_join(region->labels, self->summary);
            cell.resource = file->resource ? file->resource : RLS_UNKNOWN_RESOURCE;
            fill(self, file, cell, cover_of(self, cell.operation, cell.resource));
        } else if (cell.ns > 0) {
            cell.resource = rls_venn_resource_of(region->labels);
            fill(self, file, cell, cover_of(self, NULL, cell.resource));
        }
    }
    /* This type sums to the time before correction, which the files beside it need not cover. */
    if (whole.ns > 0 && self->cells->len == 0)
        add_cell(self, file, whole);
}

GArray *rls_venn_merge(const GPtrArray *files, RlsSummary *summary)
{
    Merge self = {summary, g_array_new(FALSE, FALSE, sizeof(RlsCell)),
                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (RlsOverlap type = 0; type < RLS_N_OVERLAPS; type++)
        for (guint i = 0; i < files->len; i++)
            if (((const RlsVennFile *)files->pdata[i])->type == type)
                add_file(&self, files->pdata[i]);
    g_hash_table_unref(self.places);
    g_hash_table_unref(self.covered);
    return self.cells;
}
