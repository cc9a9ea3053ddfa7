#include <stdio.h>

#include "common/format.h"
#include "plot_index/indexer/indexer-private.h"
#include "plot_index/source/s3/cache.h"

enum {
    MAX_WARNINGS = 20,
    MAX_ALIKE = 3,
    /* Threads mostly wait for a remote store, so there are more of them than processors. */
    REMOTE_RECOGNISERS = 32,
    REMOTE_READERS = 8
};

/* The reader of a file that could not be opened to find out. */
#define NO_READER "none"

void rls_indexer_complain(RlsIndexer *self, const GError *error)
{
    rls_progress_hide(&self->progress);
    if (rls_watch_is_news(self->options.watch, error->message))
        rls_complain(error);
    self->tally.errors++;
}

/* Many files tend to have one problem, so each kind gets only a few of the lines. */
static gboolean has_room(RlsIndexer *self, const RlsProblem *problem)
{
    GQuark kind = g_quark_from_string(problem->kind);
    guint32 earlier = rls_int_map_get(&self->warned, kind);
    rls_int_map_set(&self->warned, kind, earlier + 1);
    if (earlier > 0 && g_str_equal(problem->kind, RLS_PROBLEM_HOOK_BLIND))
        return FALSE;
    gboolean room = earlier < MAX_ALIKE && self->warnings < MAX_WARNINGS;
    self->warnings += room;
    self->withheld += !room;
    return room;
}

void rls_indexer_tell(RlsIndexer *self, const RlsProblem *problem)
{
    gboolean unusable = g_str_equal(problem->kind, RLS_PROBLEM_UNUSABLE);
    self->tally.errors += unusable;
    if (!unusable && self->options.quiet)
        return;
    g_autoptr(GString) text = g_string_new(rls_shorten_path(problem->file));
    if (problem->place)
        g_string_append_printf(text, ": %s", problem->place);
    g_string_append_printf(text, ": %s", problem->message);
    if (problem->count > 1)
        g_string_append_printf(text, " (%" G_GINT64_FORMAT " times)", problem->count);
    if (!rls_watch_is_news(self->options.watch, text->str) || (!unusable && !has_room(self, problem)))
        return;
    rls_progress_hide(&self->progress);
    rls_note("%s: %s", unusable ? "error" : "warning", text->str);
}

static void file_free(gpointer data)
{
    RlsFile *file = data;
    g_clear_error(&file->fault);
    g_free(file);
}

static int compare_files(gconstpointer a, gconstpointer b)
{
    return rls_compare_natural((*(RlsFile *const *)a)->path, (*(RlsFile *const *)b)->path);
}

/* The files that changed or vanished, by path. */
static GPtrArray *list_changes(const RlsIndexer *self)
{
    GPtrArray *changes = g_ptr_array_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, self->files);
    for (gpointer file = NULL; g_hash_table_iter_next(&iter, NULL, &file);)
        if (((RlsFile *)file)->state != RLS_FILE_UNCHANGED)
            g_ptr_array_add(changes, file);
    g_ptr_array_sort(changes, compare_files);
    return changes;
}

static void recognise(gpointer data, G_GNUC_UNUSED gpointer indexer)
{
    RlsFile *file = data;
    if (file->state != RLS_FILE_CHANGED || file->recognised || file->waits)
        return;
    file->found = rls_reader_recognise(file->path, &file->fault);
    file->recognised = TRUE;
    if (!file->found)
        rls_s3_cache_release(file->path);
}

static void leave_to_other_shard(RlsIndexer *self, RlsFile *file)
{
    g_clear_error(&file->fault);
    file->found = NULL;
    file->state = RLS_FILE_VANISHED;
    self->tally.elsewhere++;
}

static void sift_for_shard(G_GNUC_UNUSED gpointer path, gpointer data, gpointer indexer)
{
    RlsFile *file = data;
    const RlsShard *shard = &((RlsIndexer *)indexer)->options.shard;
    if ((file->state == RLS_FILE_CHANGED && !rls_shard_may_own(shard, file->path)) ||
        (file->state == RLS_FILE_UNCHANGED && !rls_shard_owns(shard, rls_file_get_unit(file))))
        leave_to_other_shard(indexer, file);
}

static void assign_unit(gpointer data, gpointer indexer)
{
    RlsFile *file = data;
    RlsIndexer *self = indexer;
    if (g_error_matches(file->fault, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
        RlsProblem note = {file->path, NULL, "vanished", 1,
                           "was moved or removed while being indexed; skipped"};
        rls_indexer_tell(self, &note);
        g_clear_error(&file->fault);
        file->state = RLS_FILE_VANISHED;
    }
    if (file->state != RLS_FILE_CHANGED)
        return;
    g_autofree char *folder =
        file->found && file->found->dup_folder ? file->found->dup_folder(file->path) : NULL;
    file->found_unit = folder ? g_string_chunk_insert_const(self->texts, folder) : file->path;
    /* A file that could not be opened may be of any unit, so every shard that tried it says so. */
    const RlsShard *shard = &self->options.shard;
    if (shard->count && !file->fault && !rls_shard_owns(shard, file->found_unit) &&
        rls_shard_check_reach(shard, file->found_unit, file->path, &file->fault))
        leave_to_other_shard(self, file);
}

static void print_plan(RlsIndexer *self, const GPtrArray *changes)
{
    for (guint i = 0; i < changes->len; i++) {
        RlsFile *file = changes->pdata[i];
        const char *action = file->found    ? (file->reader ? "refresh" : "add")
                             : file->reader ? "forget"
                                            : NULL;
        g_autofree char *path = rls_format_line(rls_shorten_path(file->path));
        file->unusable = file->fault != NULL;
        if (file->fault)
            rls_indexer_complain(self, file->fault);
        else if (action)
            printf("%s %s\n", action, path);
    }
}

/* Drops the stored unit, the first time that it is named. */
static void invalidate(RlsIndexer *self, GArray *units, GHashTable *listed, const char *reader,
                       const char *path)
{
    if (!reader || !g_hash_table_add(listed, g_strconcat(reader, ":", path, NULL)))
        return;
    rls_store_remove_unit(self->db, reader, path);
    RlsUnitName name = {reader, g_string_chunk_insert(self->texts, path)};
    g_array_append_val(units, name);
}

static void apply(RlsIndexer *self, const GPtrArray *changes)
{
    g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(RlsUnitName));
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < changes->len; i++) {
        const RlsFile *file = changes->pdata[i];
        if (file->waits)
            continue;
        invalidate(self, units, listed, file->reader, file->unit_path);
        if (file->state == RLS_FILE_VANISHED) {
            rls_db_run(self->db, "DELETE FROM files WHERE path = ?", "s", file->path);
            continue;
        }
        const char *reader = file->fault ? NO_READER : file->found ? file->found->name : NULL;
        const char *unit_path = reader ? file->found_unit : NULL;
        rls_db_run(self->db, "REPLACE INTO files VALUES(?, ?, ?, ?)", "ssss", file->path, file->stamp, reader,
                   unit_path);
        invalidate(self, units, listed, reader, unit_path);
        if (file->fault) {
            g_autoptr(RlsSummary) summary = rls_summary_new();
            rls_summary_reject(summary, file->path, file->fault);
            rls_indexer_store(self, &(RlsUnitName){reader, unit_path}, file->path, summary);
        }
    }
    self->tally.changed |= units->len > 0;
    rls_indexer_read(self, units);
}

static void count_file(G_GNUC_UNUSED gpointer path, gpointer data, gpointer indexer)
{
    const RlsFile *file = data;
    RlsIndexer *self = indexer;
    if (file->unusable || file->waits)
        return;
    if (file->state == RLS_FILE_VANISHED) {
        self->tally.forgotten += file->reader != NULL;
    } else if (file->state == RLS_FILE_CHANGED && file->found) {
        self->tally.read++;
    } else if (file->state == RLS_FILE_UNCHANGED && file->reader) {
        self->tally.unchanged++;
    } else if (file->named_as) {
        RlsProblem problem = {file->named_as, NULL, RLS_PROBLEM_UNUSABLE, 1,
                              "is empty, or no trace in a known format; " RLS_NOTHING_FOUND_ADVICE};
        rls_indexer_tell(self, &problem);
    } else {
        self->tally.passed_over++;
    }
}

static void finish_root(gpointer root, gpointer indexer)
{
    RlsIndexer *self = indexer;
    if (self->options.dry_run)
        return;
    self->tally.problems += rls_db_run(
        self->db, "SELECT count(*) FROM problems WHERE " RLS_IS_FAULT_SQL " AND " RLS_IS_UNDER("file"), "s",
        root);
    gboolean holds_traces =
        rls_db_run(self->db, "SELECT 1 FROM files WHERE reader NOT NULL AND " RLS_IS_UNDER("path") " LIMIT 1",
                   "s", root);
    if (holds_traces)
        rls_db_run(self->db, "INSERT OR IGNORE INTO roots VALUES(?)", "s", root);
    else
        rls_db_run(self->db, "DELETE FROM roots WHERE path = ?", "s", root);
}

static void count_threads(RlsIndexer *self)
{
    gboolean remote = FALSE;
    for (guint i = 0; i < self->roots->len; i++)
        remote |= rls_source_is_remote(self->roots->pdata[i]);
    guint given = self->options.jobs, processors = g_get_num_processors();
    self->readers = given ? given : MAX(processors, remote ? REMOTE_READERS : 0);
    self->recognisers = MAX(self->readers, remote ? REMOTE_RECOGNISERS : 0);
}

static void update(RlsIndexer *self)
{
    RlsWatch *watch = self->options.watch;
    if (self->options.shard.count)
        g_hash_table_foreach(self->files, sift_for_shard, self);
    g_autoptr(GPtrArray) changes = list_changes(self);
    if (watch)
        rls_watch_recall(watch, changes);
    rls_indexer_run_jobs(self, changes, self->recognisers, "looking", recognise, assign_unit);
    if (watch)
        rls_watch_postpone(watch, self->db, self->files, changes);
    (self->options.dry_run ? print_plan : apply)(self, changes);
    if (watch)
        rls_watch_remember(watch, changes);
}

RlsIndexTally rls_indexer_run(RlsDb *db, char **paths, const RlsIndexOptions *options)
{
    RlsIndexer self = {db,
                       sqlite3_db_filename(rls_db_get_handle(db), "main"),
                       *options,
                       .texts = g_string_chunk_new(65536),
                       .files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, file_free),
                       .roots = g_ptr_array_new(),
                       .other_indexes = g_ptr_array_new()};
    self.options.memory = options->memory > 0 ? options->memory : (gsize)RLS_DEFAULT_MEMORY_MIB << 20;

    rls_s3_cache_begin();
    for (guint i = 0; paths[i]; i++)
        rls_indexer_list(&self, paths[i]);
    rls_indexer_resolve_aliases(&self);
    /* A shard that could not see all the files counts as missing. */
    if (options->shard.count && self.tally.errors == 0 && self.roots->len > 0 && !options->dry_run)
        rls_shard_mark(&options->shard, db, self.roots);
    rls_indexer_merge(&self);
    count_threads(&self);
    update(&self);
    rls_s3_cache_end();
    rls_int_map_clear(&self.warned);
    if (self.withheld > 0)
        rls_warn("%u more; 'rls-report --table problems' lists them all", self.withheld);
    g_hash_table_foreach(self.files, count_file, &self);
    g_ptr_array_foreach(self.roots, finish_root, &self);

    g_ptr_array_unref(self.other_indexes);
    g_ptr_array_unref(self.roots);
    g_hash_table_unref(self.files);
    g_string_chunk_free(self.texts);
    return self.tally;
}
