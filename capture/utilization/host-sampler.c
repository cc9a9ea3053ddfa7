#include "capture/utilization/host-sampler.h"

#include <math.h>

#include "capture/channel/clock.h"
#include "capture/utilization/gpus.h"
#include "capture/utilization/limits.h"

#define PSS_PAUSE 1000 /* times what the last reading cost */

struct RlsHostSampler {
    RlsTree *tree;
    GArray *roots; /* pid_t, the latest first */
    RlsLimits limits;
    RlsGpus *gpus;
    double sampled, pss_due;
};

RlsHostSampler *rls_host_sampler_new(pid_t root)
{
    RlsTree *tree = rls_tree_new(root);
    if (!tree)
        return NULL;
    RlsHostSampler *self = g_new(RlsHostSampler, 1);
    *self = (RlsHostSampler){tree, g_array_new(FALSE, FALSE, sizeof(pid_t)), rls_limits_read(&root, 1)};
    g_array_append_val(self->roots, root);
    return self;
}

void rls_host_sampler_free(RlsHostSampler *self)
{
    g_clear_pointer(&self->gpus, rls_gpus_free);
    g_array_unref(self->roots);
    rls_tree_free(self->tree);
    g_free(self);
}

void rls_host_sampler_add_root(RlsHostSampler *self, pid_t root)
{
    for (guint i = self->roots->len; i-- > 0;)
        if (g_array_index(self->roots, pid_t, i) == root ||
            !rls_process_is_alive(g_array_index(self->roots, pid_t, i)))
            g_array_remove_index(self->roots, i);
    if (!rls_tree_add_root(self->tree, root))
        return;
    g_array_prepend_val(self->roots, root);
    self->limits.cores =
        MAX(self->limits.cores, rls_limits_read((pid_t *)self->roots->data, self->roots->len).cores);
}

RlsTree *rls_host_sampler_get_tree(RlsHostSampler *self)
{
    return self->tree;
}

static double read_seconds(clockid_t clock)
{
    return (double)rls_clock_read(clock) / RLS_CLOCK_SECOND;
}

void rls_host_sampler_start(RlsHostSampler *self)
{
    rls_tree_read(self->tree);
    self->sampled = read_seconds(CLOCK_MONOTONIC);
    self->gpus = rls_gpus_open();
}

static double read_pss(RlsHostSampler *self)
{
    if (self->sampled < self->pss_due)
        return NAN;
    double before = read_seconds(CLOCK_THREAD_CPUTIME_ID);
    gint64 bytes = rls_tree_read_pss(self->tree);
    self->pss_due = self->sampled + PSS_PAUSE * (read_seconds(CLOCK_THREAD_CPUTIME_ID) - before);
    return bytes > 0 ? (double)bytes : NAN;
}

pid_t rls_host_sampler_sample(RlsHostSampler *self, RlsLog *log)
{
    RlsTreeReading tree = rls_tree_read(self->tree);
    double now = read_seconds(CLOCK_MONOTONIC), elapsed = now - self->sampled;
    self->sampled = now;
    /* An ended job has given its memory back and, once its parent has waited for it, its CPU time too. */
    if (elapsed >= RLS_MIN_SAMPLE_SECONDS / 2 && tree.root_is_visible)
        rls_log_add(log, &(RlsReading){"CPU", NULL, self->limits.cores, self->limits.memory_bytes,
                                       fmin(100 * tree.cpu_seconds / elapsed / self->limits.cores, 100),
                                       tree.rss_bytes ? (double)tree.rss_bytes : NAN, read_pss(self), NAN});
    if (self->gpus)
        rls_gpus_sample(self->gpus, log);
    return tree.live_root;
}
