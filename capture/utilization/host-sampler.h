/* Samples the use of CPU and memory by some processes and their descendants, and the load of the GPUs. */
#pragma once

#include "capture/utilization/log.h"
#include "capture/utilization/tree.h"

/* CPU time moves in ticks of 10 ms. */
#define RLS_MIN_SAMPLE_SECONDS 0.1

typedef struct RlsHostSampler RlsHostSampler;

/* NULL if there is no such process. */
RlsHostSampler *rls_host_sampler_new(pid_t root);
void rls_host_sampler_free(RlsHostSampler *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsHostSampler, rls_host_sampler_free)

/* The cores that the job may use widen to those of this process. */
void rls_host_sampler_add_root(RlsHostSampler *self, pid_t root);
RlsTree *rls_host_sampler_get_tree(RlsHostSampler *self);
/* The first sample covers the time from here on. */
void rls_host_sampler_start(RlsHostSampler *self);
/* Returns a root that is alive, or 0. */
pid_t rls_host_sampler_sample(RlsHostSampler *self, RlsLog *log);
