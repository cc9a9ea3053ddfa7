#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/format.h"
#include "plot_index/indexer/indexer.h"
#include "plot_index/indexer/moves.h"
#include "plot_index/source/source.h"
#include "plot_index/store/backup.h"

enum {
    MAX_MOVES_TOLD = 3,
    LONGEST_EXTRA_PAUSE_US = 60 * G_USEC_PER_SEC
};

static struct {
    char *index, *shard;
    gboolean replace, recover, strict, watch;
    double interval;
    int memory_mib;
    RlsIndexOptions indexing;
} flags = {.interval = 2, .memory_mib = RLS_DEFAULT_MEMORY_MIB};

static const GOptionEntry options[] = {
    {"index", 0, 0, G_OPTION_ARG_FILENAME, &flags.index,
     "The index to write (default: $RLS_INDEX, else " RLS_DEFAULT_INDEX ")", "FILE"},
    {"replace", 0, 0, G_OPTION_ARG_NONE, &flags.replace, "Start afresh, and keep the old index as FILE.bak.N",
     NULL},
    {"recover", 0, 0, G_OPTION_ARG_NONE, &flags.recover, "Put the latest backup back", NULL},
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &flags.indexing.dry_run,
     "List what would change, and write nothing", NULL},
    {"watch", 0, 0, G_OPTION_ARG_NONE, &flags.watch, "Follow a running job until Ctrl-C", NULL},
    {"interval", 0, 0, G_OPTION_ARG_DOUBLE, &flags.interval, "With --watch, look this often (default: 2)",
     "SECONDS"},
    {"shard", 0, 0, G_OPTION_ARG_FILENAME, &flags.shard,
     "Index share I of N, from 0; 'auto' asks Slurm or MPI", "I/N"},
    {"jobs", 'j', 0, G_OPTION_ARG_INT, &flags.indexing.jobs,
     "Files to read at once (default: one for each processor)", "N"},
    {"memory", 0, 0, G_OPTION_ARG_INT, &flags.memory_mib,
     "Sort on disk beyond this (default: " G_STRINGIFY(RLS_DEFAULT_MEMORY_MIB) ")", "MIB"},
    {"strict", 0, 0, G_OPTION_ARG_NONE, &flags.strict, "Exit with status 1 on warnings too", NULL},
    {NULL},
};

static const RlsCommand command = {
    "rls-index", "[PATH|s3://BUCKET/PREFIX]...",
    "Reads the traces under each PATH into an index for rls-plot and rls-report.\n"
    "Only what changed is read again, and what vanished is forgotten. A PATH may be another index.\n"
    "With no PATH, it refreshes the paths given before, or indexes the current folder.",
    "Examples:\n"
    "  rls-index out/\n"
    "  rls-index --watch s3://bucket/job/\n"
    "  rls-index --index all.db logs/*.pt.trace.json.gz colleague.db\n",
    options};

static GStrv list_earlier_paths(const char *index)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autoptr(RlsDb) db = rls_store_open_for_reading(index, NULL);
    g_autoptr(GHashTable) moves = db ? rls_moves_find(db, index, (char *[]){NULL}) : NULL;
    sqlite3_stmt *row = db ? rls_db_query(db, "SELECT path FROM roots", "") : NULL;
    guint count = 0;
    for (; row && rls_db_next(db, row); count++) {
        const char *path = rls_db_text(row, "path"), *moved = g_hash_table_lookup(moves, path);
        g_strv_builder_add(paths, moved ? moved : path);
    }
    if (count == 0)
        g_strv_builder_add(paths, ".");
    return g_strv_builder_end(paths);
}

static void add_count(GString *text, guint count, const char *noun, const char *what)
{
    g_autofree char *counted = rls_format_count(count, noun);
    if (count > 0)
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", counted, what);
}

static void print_tally(const RlsIndexTally *tally, const char *index, gint64 runs)
{
    g_autoptr(GString) text = g_string_new(NULL);
    add_count(text, tally->read, "file", flags.indexing.dry_run ? "to read" : "read");
    add_count(text, tally->merged, "index file", flags.indexing.dry_run ? "to merge" : "merged");
    add_count(text, tally->unchanged, "file", "unchanged");
    add_count(text, tally->forgotten, "file", flags.indexing.dry_run ? "to forget" : "forgotten");
    add_count(text, tally->passed_over, "file", "passed over (no trace)");
    add_count(text, tally->elsewhere, "file", "left to other shards");
    add_count(text, tally->errors, "input", "not usable");
    g_autofree char *held = rls_format_count(runs, "run");
    if (text->len > 0 && runs > 0)
        g_string_append_printf(text, "; %s holds %s", index, held);
    if (text->len > 0)
        rls_note("%s", text->str);
}

static RlsDb *open_index(const char *index, RlsOutput **fresh, GError **error)
{
    gboolean exists = g_file_test(index, G_FILE_TEST_EXISTS);
    if (flags.indexing.dry_run)
        return exists && !flags.replace ? rls_store_open_for_reading(index, error)
                                        : rls_store_open_for_writing(NULL, index, error);
    /* Even unused, this makes the folder and refuses what is no file. */
    g_autoptr(RlsOutput) draft = NULL;
    if ((flags.replace || !g_file_test(index, G_FILE_TEST_IS_REGULAR)) &&
        !(draft = rls_output_new(index, error)))
        return NULL;
    *fresh = flags.replace ? g_steal_pointer(&draft) : NULL;
    return rls_store_open_for_writing(*fresh ? rls_output_get_draft(*fresh) : index, index, error);
}

static void tell_move(gpointer from, gpointer to, gpointer count)
{
    if ((*(guint *)count)++ < MAX_MOVES_TOLD)
        rls_note("%s is now %s", (char *)from, (char *)to);
}

/* Returns whether any traces have moved. A dry run then goes on with a copy of the index, or with NULL. */
static gboolean follow_moves(RlsDb **db, const char *index, char **paths, GError **error)
{
    g_autoptr(GHashTable) moves = rls_moves_find(*db, index, paths);
    if (!flags.indexing.dry_run)
        rls_moves_remember_home(*db, index);
    if (g_hash_table_size(moves) == 0)
        return FALSE;
    g_hash_table_foreach(moves, tell_move, &(guint){0});
    if (flags.indexing.dry_run) {
        g_autoptr(RlsDb) original = *db;
        *db = rls_db_copy(original, NULL, error);
    }
    if (*db)
        rls_moves_apply(*db, moves);
    return TRUE;
}

static int update(const char *index, char **paths, GError **error)
{
    g_autoptr(RlsOutput) fresh = NULL;
    g_autoptr(RlsDb) db = open_index(index, &fresh, error);
    gboolean has_moved = db && follow_moves(&db, index, paths, error);
    if (!db)
        return RLS_EXIT_FAILED;
    RlsIndexTally tally = rls_indexer_run(db, paths, &flags.indexing);
    tally.changed |= has_moved;
    gboolean dry = flags.indexing.dry_run;
    if (dry ? !rls_db_check(db, error) : !rls_store_commit(db, tally.changed, error))
        return RLS_EXIT_FAILED;
    gint64 runs = dry ? 0 : rls_db_run(db, "SELECT count(*) FROM run_list", "");
    g_clear_pointer(&db, rls_db_free);
    gboolean goes_on = rls_watch_goes_on(flags.indexing.watch);
    if (tally.changed || !goes_on)
        print_tally(&tally, index, runs);
    if (goes_on)
        return RLS_EXIT_OK;

    /* A shard's share may be empty. */
    gboolean found =
        tally.elsewhere > 0 || (tally.read + tally.unchanged + tally.merged > 0 && (dry || runs > 0));
    if (!found && (tally.errors == 0 || fresh))
        rls_fail(error, "found no run in %s%s%s; " RLS_NOTHING_FOUND_ADVICE, paths[0],
                 paths[1] ? " or the other paths" : "", fresh ? ", so the index is not replaced" : "");
    g_autofree char *backup = NULL;
    if (found && fresh && rls_backup_replace(index, fresh, &backup, error) && backup)
        rls_note("the old index is now %s; rls-index --recover puts it back", backup);
    if (flags.strict && tally.problems > 0)
        rls_note("status 1 for --strict; 'rls-report --table problems' lists the problems");
    return tally.errors > 0 || (flags.strict && tally.problems > 0) ? RLS_EXIT_FAILED : RLS_EXIT_OK;
}

static int stop_fd;

static void ask_to_stop(G_GNUC_UNUSED int number)
{
    static const char text[] = "rls-index: taking a last look; Ctrl-C again stops at once\n";
    int saved = errno;
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    G_GNUC_UNUSED gssize ignored =
        write(STDERR_FILENO, text, sizeof text - 1) + write(stop_fd, &(guint64){1}, sizeof(guint64));
    errno = saved;
}

/* The index is open only during a pass. A slow pass lengthens the pause, to leave the machine to the job. */
static int watch(const char *index, char **paths, GError **error)
{
    gint64 interval = (gint64)(flags.interval * G_USEC_PER_SEC);
    g_autoptr(RlsWatch) state = flags.indexing.watch = rls_watch_new(interval);
    GPollFD stop = {stop_fd = eventfd(0, EFD_CLOEXEC), G_IO_IN};
    const struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    rls_note("watching %s%s; Ctrl-C ends it", paths[0], paths[1] ? " and the other paths" : "");
    while (!stop.revents) {
        gint64 start = g_get_monotonic_time();
        if (update(index, paths, error) != RLS_EXIT_OK)
            return RLS_EXIT_FAILED;
        gint64 pause = MAX(interval, MIN(2 * (g_get_monotonic_time() - start), LONGEST_EXTRA_PAUSE_US));
        while (g_poll(&stop, 1, (int)(pause / 1000)) < 0 && errno == EINTR)
            continue;
    }
    rls_watch_end(state);
    return update(index, paths, error);
}

static int recover(const char *index, GError **error)
{
    g_autofree char *backup = rls_backup_dup_latest(index, error);
    if (backup && flags.indexing.dry_run)
        rls_note("would put %s back", backup);
    else if (backup && rls_backup_recover(index, backup, error))
        rls_note("put %s back; the index that it replaced is %s.undone", backup, index);
    return RLS_EXIT_OK;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_auto(GStrv) paths = rls_cli_parse(&command, argv);
    const char *index = rls_store_choose_path(flags.index);
    if (flags.recover && (flags.replace || *paths))
        return rls_complain_usage("--recover takes no PATH and no --replace");
    if (flags.indexing.jobs < 0 || flags.indexing.jobs > 1024 || flags.memory_mib < 1)
        return rls_complain_usage("--jobs needs a number up to 1024, and --memory one from 1");
    if (flags.watch && (flags.replace || flags.recover || flags.indexing.dry_run))
        return rls_complain_usage("--watch does not go with --replace, --recover or --dry-run");
    if (!(flags.interval >= 0.01 && flags.interval <= 86400))
        return rls_complain_usage("--interval needs seconds, from 0.01 to 86400");
    if (rls_source_is_remote(index))
        return rls_complain_usage("the index must be a local file; copy it to %s afterwards", index);
    g_autoptr(GError) error = NULL;
    if (flags.shard && !rls_shard_parse(&flags.indexing.shard, flags.shard, &error))
        return rls_complain(error);
    /* Only --index with I/N names one shard's own file. */
    g_autofree char *own_index = NULL;
    if (flags.shard && (!flags.index || g_str_equal(flags.shard, "auto")))
        own_index = rls_shard_dup_index_path(&flags.indexing.shard, index);
    index = own_index ? own_index : index;
    flags.indexing.memory = (gsize)flags.memory_mib << 20;
    if (!*paths && !flags.recover) {
        g_strfreev(paths);
        paths = list_earlier_paths(index);
    }

    int status =
        flags.recover ? recover(index, &error) : (flags.watch ? watch : update)(index, paths, &error);
    return rls_cli_finish(error ? (int)rls_complain(error) : status);
}
