/* RL-Scope's *.venn_js.json and *.overlap_js.json. Each is one projection of a part's time. */
#pragma once

#include "plot_index/readers/json-document.h"

#define RLS_VENN_MAX_SET 64
#define RLS_VENN_MAX_REGIONS 20000

/* From the finest to the coarsest. */
typedef enum {
    RLS_OVERLAP_CATEGORY,
    RLS_OVERLAP_OPERATION,
    RLS_OVERLAP_RESOURCE,
    RLS_OVERLAP_SUBPLOT,
    RLS_OVERLAP_OVERHEAD,
    RLS_N_OVERLAPS,
} RlsOverlap;

extern const char *const rls_overlap_names[RLS_N_OVERLAPS];

/* The time during which exactly these labels were active. */
typedef struct {
    GPtrArray *labels; /* the summary's texts, sorted */
    gint64 ns;
} RlsRegion;

typedef struct {
    const char *path;
    json_t *metadata;   /* NULL if the file has none */
    gboolean exclusive; /* an overlap_js file */
    gboolean rounded;   /* its sizes are finer than nanoseconds */
    RlsOverlap type;
    const char *operation, *resource; /* NULL where the file does not say */
    GArray *regions;                  /* RlsRegion */
} RlsVennFile;

RlsVennFile *rls_venn_file_load(const char *path, RlsSummary *summary, GError **error);
void rls_venn_file_free(RlsVennFile *self);

/* The resource that labels such as CPU and GPU, or the stored categories, add up to. */
const char *rls_venn_resource_of(const GPtrArray *labels);
/* The texts with " + " between them. */
const char *rls_venn_join(const GPtrArray *labels, RlsSummary *summary);

/* The cells (RlsCell) that one part's files give, without the wall time that none covers. */
GArray *rls_venn_merge(const GPtrArray *files, RlsSummary *summary);
/* Equal for cells of one operation, category and resource. */
char *rls_venn_dup_cell_key(const RlsCell *cell);
