/* What findings rest on, for one workload and config. Times are seconds of a typical run's driving process:
 * "main", or the mean of the ranks. */
#pragma once

#include "report/tables/dataset.h"

typedef struct {
    const char *name; /* NULL if there is none */
    double seconds;
} RlsLargest;

typedef struct {
    const char *workload, *config;
    double total, steps, events, samples;
    gboolean has_gpu, gpu_missed; /* it worked; it was given work that the trace lacks */
    gboolean is_own;              /* rls recorded it */
    double gpu_busy, exposed_communication, kernels, kernel_seconds, gpu_wait;
    /* These four are with the GPU idle, and exclude each other. */
    double input, simulation, host, blocked;
    double python, unexplained;
    double worker_simulation;       /* the mean of the workers that simulate; 0 if none does */
    RlsLargest operation, category; /* the category is that operation's largest */
    RlsLargest host_operation, wait_operation, kernel;
    const char *only_process; /* its name, if others take most of the job's time; else NULL */
    /* Among ranks: time not spent waiting for the others */
    guint ranks;
    RlsLargest slowest_rank;
    double median_rank, longest_wall;
} RlsEvidence;

/* An RlsEvidence for each workload and config that traced anything. Its texts belong to the dataset. */
GArray *rls_evidence_gather(RlsDataset *dataset);
