/* What every report opens with, gathered once from the tables. */
#pragma once

#include "report/chart/palette.h"
#include "report/documents/grid.h"
#include "report/tables/dataset.h"

typedef struct {
    const char *name; /* equal names of one overview are one pointer */
    double seconds, percent;
} RlsShare;

/* Where the time of one process went, or the mean of its workers or ranks, in a typical run. */
typedef struct {
    const char *workload, *config, *process;
    char *title; /* as many of these three as tell it from the others */
    double seconds;
    double corrected_seconds;        /* NaN without a calibration */
    double gpu_percent;              /* NaN: not recorded */
    GArray *operations, *categories; /* RlsShare, largest first */
    gboolean is_lead;                /* it stands for its job */
    guint first, end;                /* its rows in RlsOverview.cells */
} RlsProfile;

/* The repetitions of one workload and config. Numbers that are unknown are NaN. */
typedef struct {
    const char *workload, *config;
    guint repetitions;
    gboolean extrapolated, is_baseline;
    double seconds, deviation;
    double overhead, overhead_low, overhead_high;
    const RlsProfile *profile; /* of the process that stands for it; NULL if nothing was traced */
} RlsJob;

typedef struct {
    const char *run, *status;
} RlsFailure;

typedef struct {
    guint runs, workloads;
    char *title;    /* the workload if there is one alone, else their number */
    char *subtitle; /* "6 runs, 1 failed" */
    char *advice;   /* about a baseline that was plainly wanted; else NULL */
    GArray *jobs, *profiles, *failures;
    RlsTable *cells; /* the mean breakdown by operation, category and resource */
    const RlsTable *problems, *findings, *corrections;
    GArray *categories; /* RlsShare: those of all profiles, in the order for stacks */
    RlsFill *fills;     /* one for each of them */
} RlsOverview;

/* The dataset must outlive the overview. */
RlsOverview *rls_overview_new(RlsDataset *dataset, GError **error);
void rls_overview_free(RlsOverview *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsOverview, rls_overview_free)

/* Adds to the share of that name, or appends one. */
void rls_shares_add(GArray *shares, RlsShare share);
void rls_shares_sort(GArray *shares);

/* One operation or category of a profile, or all its smaller ones together. */
typedef struct {
    char *label; /* one line */
    double seconds, corrected_seconds, percent;
    double *pieces; /* its seconds in each of RlsOverview.categories */
} RlsProfileBar;

/* At most limit of them, largest first. The caller frees the array. */
GArray *rls_overview_new_bars(const RlsOverview *self, const RlsProfile *profile, gboolean by_operation,
                              guint limit);
/* "833 ms measured, GPU busy 57%". The caller frees it. */
char *rls_profile_describe(const RlsProfile *profile);
/* How to see the profiles past limit, or NULL if there are none. The caller frees it. */
char *rls_overview_describe_other_profiles(const RlsOverview *self, guint limit);

typedef struct {
    char
        *subject; /* the workload and config; NULL if the finding before has the same, or there is no other */
    char *kind, *message;
    char *advice;   /* NULL if an earlier finding gave the same */
    double speedup; /* the most that a fix could gain; NaN for a caveat */
} RlsFinding;

/* Every job's first finding comes before any second, and larger gains before smaller ones, up to limit. Those
 * of one job stay together. *rest, which the caller frees, says how many were left out, or is NULL. */
GArray *rls_overview_new_findings(const RlsOverview *self, guint limit, char **rest);

/* A row for each of the first limit jobs. with_leaders adds the largest operation and category. */
RlsGrid *rls_overview_new_jobs_grid(const RlsOverview *self, guint limit, gboolean with_leaders);
/* What a reader of that grid must know. */
GStrv rls_overview_list_footnotes(const RlsOverview *self, guint limit);
/* A sentence for each failed run, or each problem, up to limit, and then one that counts the rest. */
GStrv rls_overview_list_failures(const RlsOverview *self, guint limit);
GStrv rls_overview_list_problems(const RlsOverview *self, guint limit);
