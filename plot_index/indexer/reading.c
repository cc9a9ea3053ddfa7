/* Runs the readers and stores what they give. */
#include "common/format.h"
#include "plot_index/indexer/indexer-private.h"
#include "plot_index/source/s3/cache.h"
#include "plot_index/store/checkpoints.h"

typedef struct {
    RlsUnitName name;
    GPtrArray *paths; /* NULL-terminated */
    gsize memory;
    RlsSummary *summary;
    GHashTable *checkpoints;
    gboolean no_trace;
} Job;

static void job_free(gpointer data)
{
    Job *job = data;
    g_ptr_array_unref(job->paths);
    g_hash_table_unref(job->checkpoints);
    g_free(job);
}

static void read_unit(gpointer data, G_GNUC_UNUSED gpointer indexer)
{
    Job *job = data;
    const char *const *paths = (const char *const *)job->paths->pdata;
    g_autoptr(GError) error = NULL;
    job->summary = rls_summary_new();
    gboolean done = rls_reader_read(rls_reader_find(job->name.reader),
                                    &(RlsUnit){paths, job->summary, job->memory, job->checkpoints}, &error);
    /* What a broken transfer left must not pass for a damaged file, which would never be read again. */
    const char *culprit = paths[0];
    for (const char *const *path = paths; *path; path++) {
        g_autoptr(GError) fault = NULL;
        rls_s3_cache_release(*path);
        if (rls_s3_cache_check_transfer(*path, &fault))
            continue;
        g_clear_error(&error);
        error = g_steal_pointer(&fault);
        culprit = *path;
        done = FALSE;
    }
    if (done)
        return;
    g_hash_table_remove_all(job->checkpoints);
    rls_summary_free(job->summary);
    job->summary = rls_summary_new();
    job->no_trace = g_error_matches(error, RLS_ERROR, RLS_ERROR_EMPTY);
    rls_summary_reject(job->summary, culprit, error);
}

static void store_unit(gpointer data, gpointer indexer)
{
    Job *job = data;
    RlsIndexer *self = indexer;
    g_autoptr(RlsSummary) summary = g_steal_pointer(&job->summary);
    const char *first = job->paths->pdata[0];
    rls_store_save_checkpoints(self->db, job->checkpoints);
    if (job->no_trace) {
        RlsFile *file = g_hash_table_lookup(self->files, first);
        if (file)
            file->found = NULL;
        rls_db_run(self->db, "UPDATE files SET reader = NULL, unit_path = NULL WHERE path = ?", "s", first);
        return;
    }
    rls_indexer_store(self, &job->name, first, summary);
}

void rls_indexer_store(RlsIndexer *self, const RlsUnitName *name, const char *first_file,
                       const RlsSummary *summary)
{
    rls_store_add_unit(self->db, name->reader, name->path, first_file, summary);
    for (guint i = 0; i < summary->problems->len; i++) {
        const RlsProblem *problem = &g_array_index(summary->problems, RlsProblem, i);
        rls_indexer_tell(self, problem);
        if (!g_str_equal(problem->kind, RLS_PROBLEM_UNUSABLE))
            continue;
        /* The cause may pass, as a missing permission does, so the file is tried every time. */
        rls_db_run(self->db, "UPDATE files SET stamp = '' WHERE path = ?", "s", problem->file);
        RlsFile *file = g_hash_table_lookup(self->files, problem->file);
        if (file)
            file->unusable = TRUE;
    }
}

void rls_indexer_read(RlsIndexer *self, const GArray *units)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(job_free);
    gboolean has_checkpoints = units->len > 0 && rls_store_prune_checkpoints(self->db);
    for (guint i = 0; i < units->len; i++) {
        const RlsUnitName *name = &g_array_index(units, RlsUnitName, i);
        g_autoptr(GPtrArray) paths = rls_store_list_files(self->db, name->reader, name->path);
        if (!paths->pdata[0] || !rls_reader_find(name->reader))
            continue;
        GHashTable *checkpoints = has_checkpoints
                                      ? rls_store_take_checkpoints(self->db, name->reader, name->path)
                                      : rls_checkpoints_new();
        for (char **path = (char **)paths->pdata; *path; path++) {
            const RlsFile *file = g_hash_table_lookup(self->files, *path);
            self->bytes_to_read += file ? rls_file_get_size(file) : 0;
        }
        g_ptr_array_add(
            jobs, g_memdup2(&(Job){*name, g_steal_pointer(&paths), .checkpoints = checkpoints}, sizeof(Job)));
    }
    for (guint i = 0; i < jobs->len; i++)
        ((Job *)jobs->pdata[i])->memory = self->options.memory / MIN(self->readers, jobs->len);
    rls_indexer_run_jobs(self, jobs, self->readers, "reading", read_unit, store_unit);
}
