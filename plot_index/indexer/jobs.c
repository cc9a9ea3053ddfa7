#include "plot_index/indexer/indexer-private.h"

#include "plot_index/source/read-ahead.h"

#define REDRAW_US 100000

typedef struct {
    RlsIndexer *indexer;
    GFunc work;
    GAsyncQueue *finished;
    guint threads;
    gint64 bytes_before;
} Jobs;

static void run_job(gpointer item, gpointer data)
{
    const Jobs *jobs = data;
    jobs->work(item, jobs->indexer);
    g_async_queue_push(jobs->finished, item);
}

/* The bytes read so far estimate how far the running jobs have come. Some formats are read twice, so the
 * estimate never passes the end of those jobs. */
static void show_progress(const Jobs *jobs, guint ended)
{
    RlsIndexer *self = jobs->indexer;
    double share =
        (double)(rls_source_count_bytes() - jobs->bytes_before) / (double)MAX(self->bytes_to_read, 1);
    double running = self->bytes_to_read ? MIN(jobs->threads, self->progress.total - ended) : 0;
    rls_progress_show(&self->progress, ended, CLAMP(share * self->progress.total - ended, 0, 0.95 * running));
}

static gpointer await_job(const Jobs *jobs, guint ended)
{
    gpointer item;
    while (!(item = g_async_queue_timeout_pop(jobs->finished, REDRAW_US)))
        show_progress(jobs, ended);
    return item;
}

void rls_indexer_run_jobs(RlsIndexer *self, GPtrArray *items, guint threads, const char *verb, GFunc work,
                          GFunc done)
{
    guint cores = MIN(threads, g_get_num_processors());
    threads = MIN(threads, items->len);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    Jobs jobs = {self, work, finished, threads, rls_source_count_bytes()};
    /* GLib makes its C locale on first use. A thread that has to wait for that is left with an errno, and
     * g_ascii_string_to_signed() then refuses a good number. */
    g_ascii_strtoll("0", NULL, 10);
    gboolean draws = rls_progress_start(&self->progress, verb, items->len);
    GThreadPool *pool =
        threads > (draws ? 0 : 1) ? g_thread_pool_new(run_job, &jobs, (int)threads, TRUE, NULL) : NULL;
    for (guint started = 0, ended = 0; ended < items->len; ended++) {
        rls_read_ahead_allow(cores - MIN(cores, items->len - ended));
        /* Results wait in memory, so only so many jobs run ahead. */
        for (; pool && started < items->len && started - ended < 32 * threads; started++)
            g_thread_pool_push(pool, items->pdata[started], NULL);
        if (!pool)
            run_job(items->pdata[ended], &jobs);
        done(await_job(&jobs, ended), self);
        show_progress(&jobs, ended + 1);
    }
    rls_progress_hide(&self->progress);
    if (pool)
        g_thread_pool_free(pool, FALSE, TRUE);
}
