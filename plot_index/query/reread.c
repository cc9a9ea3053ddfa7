#include "plot_index/query/reread.h"

#include <math.h>

#include "common/format.h"
#include "plot_index/indexer/indexer.h"
#include "plot_index/readers/reader.h"
#include "plot_index/source/s3/cache.h"

static gboolean parse_time(const char *flag, const char *text, gint64 *ns, GError **error)
{
    double seconds = 0;
    if (!text)
        return TRUE;
    if (rls_parse_duration(text, &seconds)) {
        *ns = llround(fmin(seconds * 1e9, (double)RLS_TIME_LIMIT));
        return TRUE;
    }
    g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                "%s needs a time since the run's start, such as 500ms, 10s or 2min, not '%s'", flag, text);
    return FALSE;
}

static gboolean parse_step(const char *text, gint64 *step)
{
    return !*text || g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, step, NULL);
}

gboolean rls_window_parse(RlsWindow *self, const char *from, const char *to, const char *steps,
                          GError **error)
{
    *self = (RlsWindow){0, RLS_TIME_LIMIT, 0, G_MAXINT64, steps != NULL};
    if (!parse_time("--from", from, &self->from, error) || !parse_time("--to", to, &self->to, error))
        return FALSE;
    g_auto(GStrv) ends = g_strsplit_set(steps ? steps : "-", "-:", 2);
    if (!ends[0] || !parse_step(ends[0], &self->first_step) ||
        !parse_step(ends[ends[1] != NULL], &self->last_step))
        g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE,
                    "--steps needs a number or a range, such as 7, 7-9 or 7-, not '%s'", steps);
    else if (self->from >= self->to || self->first_step > self->last_step)
        g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE, "the window ends before it starts");
    else
        return TRUE;
    return FALSE;
}

typedef struct {
    RlsDb *db;
    const RlsWindow *window;
    RlsTimelineHooks hooks;
    gpointer data;
    GHashTable *views; /* of the unit being read, by dup_key() */
    GStringChunk *texts;
    guint seen;
} Revisit;

static char *dup_key(const char *path, const char *machine, const char *process, const char *phase)
{
    return g_strjoin("\xff", path, machine ? machine : "", process ? process : "", phase ? phase : "", NULL);
}

static RlsView *find_view(const Revisit *self, const RlsPart *part)
{
    g_autofree char *key = dup_key(part->path, part->machine, part->process, part->phase);
    return g_hash_table_lookup(self->views, key);
}

static gpointer choose_window(const RlsPart *part, gint64 *from, gint64 *to, gpointer data)
{
    Revisit *self = data;
    RlsView *view = find_view(self, part);
    if (!view)
        return NULL;
    gboolean first = !view->seen;
    /* Readers add a trace's time base only after the sweep. */
    view->offset = first ? view->start_ns - part->start_ns : view->offset;
    view->seen = TRUE;
    self->seen += first;
    *from = view->from_ns - view->offset;
    *to = view->to_ns - view->offset;
    return first && self->hooks.on_event ? view : NULL;
}

/* The steps are those of the part's own process or, for one that has none, of its run. */
static void set_bounds(const Revisit *self, RlsView *view)
{
    const RlsWindow *window = self->window;
    view->from_ns = MIN(view->run_start_ns + window->from, RLS_TIME_LIMIT);
    view->to_ns = MIN(view->run_start_ns + window->to, RLS_TIME_LIMIT);
    if (!window->by_steps)
        return;
    sqlite3_stmt *row = rls_db_query(
        self->db,
        "SELECT min(s.start_ns), max(s.start_ns + s.ns) FROM run_parts CROSS JOIN steps s USING(part)"
        " WHERE run_id = ?1 AND step BETWEEN ?3 AND ?4 AND (process = ?2 OR NOT EXISTS"
        "  (SELECT 1 FROM run_parts CROSS JOIN steps USING(part) WHERE run_id = ?1 AND process = ?2))",
        "isii", view->run_id, view->process, window->first_step, window->last_step);
    while (rls_db_next(self->db, row)) {
        view->from_ns = MAX(view->from_ns, rls_db_get_integer(row, 0));
        view->to_ns = CLAMP(rls_db_get_integer(row, 1), view->from_ns, MAX(view->from_ns, view->to_ns));
    }
}

static const char *keep(const Revisit *self, sqlite3_stmt *row, int column)
{
    const char *text = rls_db_get_text(row, column);
    return g_string_chunk_insert_const(self->texts, text ? text : "");
}

static void load_views(Revisit *self, gint64 unit)
{
    g_hash_table_remove_all(self->views);
    sqlite3_stmt *row = rls_db_query(
        self->db,
        "SELECT p.path, p.machine, p.process, p.phase, run, c.process, c.phase, position, run_id, c.start_ns,"
        " (SELECT min(start_ns) FROM named_parts n WHERE n.run_id = c.run_id AND shown)"
        " FROM chosen c JOIN parts p ON p.id = part WHERE c.unit = ? AND shown AND c.start_ns NOT NULL",
        "i", unit);
    while (rls_db_next(self->db, row)) {
        RlsView view = {keep(self, row, 4),          keep(self, row, 5),         keep(self, row, 6),
                        rls_db_get_integer(row, 7),  rls_db_get_integer(row, 8), rls_db_get_integer(row, 9),
                        rls_db_get_integer(row, 10), .data = self->data};
        set_bounds(self, &view);
        char *key = dup_key(rls_db_get_text(row, 0), rls_db_get_text(row, 1), rls_db_get_text(row, 2),
                            rls_db_get_text(row, 3));
        g_hash_table_insert(self->views, key, g_memdup2(&view, sizeof view));
    }
}

static RlsSummary *read_files(Revisit *self, const char *reader_name, const char *unit_path, GError **error)
{
    const RlsReader *reader = rls_reader_find(reader_name);
    g_autoptr(GPtrArray) paths = rls_store_list_files(self->db, reader_name, unit_path);
    g_autoptr(RlsSummary) summary = rls_summary_new();
    summary->hooks = &self->hooks;
    for (guint i = 0; paths->pdata[i]; i++) {
        g_autoptr(RlsSource) source = rls_source_open(paths->pdata[i], error);
        if (!source) {
            g_prefix_error(error, "windows and timelines need the traces themselves: ");
            return NULL;
        }
    }
    if (reader && paths->len > 1 &&
        !rls_reader_read(
            reader,
            &(RlsUnit){(const char *const *)paths->pdata, summary, (gsize)RLS_DEFAULT_MEMORY_MIB << 20},
            error))
        return NULL;
    for (guint i = 0; paths->pdata[i]; i++)
        if (!rls_s3_cache_check_transfer(paths->pdata[i], error))
            return NULL;
    return g_steal_pointer(&summary);
}

static RlsSummary *read_again(Revisit *self, const char *reader_name, const char *unit_path, GError **error)
{
    rls_s3_cache_begin();
    RlsSummary *summary = read_files(self, reader_name, unit_path, error);
    rls_s3_cache_end();
    return summary;
}

/* A step that the window cuts would pass for a fast one. Only those at its edges can be cut. */
static void drop_cut_steps(const Revisit *self, const RlsView *view, const RlsPart *part)
{
    GArray *steps = part->rows[RLS_ROWS_STEPS];
    for (guint i = steps ? steps->len : 0; i-- > 0;) {
        const RlsStep *step = &g_array_index(steps, RlsStep, i);
        if ((step->start_ns == part->start_ns || step->start_ns + step->ns >= part->end_ns) &&
            !rls_db_run(
                self->db,
                "SELECT 1 FROM run_parts CROSS JOIN steps USING(part) WHERE position = ? AND start_ns = "
                "? AND ns = ?",
                "iii", view->position, step->start_ns, step->ns))
            g_array_remove_index(steps, i);
    }
}

/* Puts the narrowed parts in the places of the whole ones. */
static void replace_parts(const Revisit *self, RlsDb *copy, gint64 unit, const RlsSummary *summary)
{
    for (guint i = 0; i < summary->parts->len; i++) {
        RlsPart *part = summary->parts->pdata[i];
        const RlsView *view = find_view(self, part);
        if (!view || !view->seen || part->wall_ns == 0)
            continue;
        part->end_ns = part->start_ns + part->wall_ns;
        drop_cut_steps(self, view, part);
        /* What the reader counted is true only of the whole. */
        part->steps = part->rows[RLS_ROWS_STEPS] ? part->rows[RLS_ROWS_STEPS]->len : RLS_UNKNOWN;
        part->events = part->progress_ns = part->progress_steps = RLS_UNKNOWN;
        rls_db_run(copy, "UPDATE run_parts SET part = ?, shown = 1 WHERE position = ?", "ii",
                   rls_store_add_part(copy, unit, part), view->position);
    }
}

/* copy may be NULL. */
static gboolean revisit(Revisit *self, RlsDb *copy, GError **error)
{
    g_autoptr(GHashTable) views = self->views =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GStringChunk) texts = self->texts = g_string_chunk_new(1024);
    self->hooks.choose_window = choose_window;
    self->hooks.data = self;
    sqlite3_stmt *row =
        rls_db_query(self->db,
                     "SELECT unit, reader, units.path FROM chosen JOIN units ON units.id = unit"
                     " WHERE shown AND grade = ? GROUP BY unit ORDER BY min(position)",
                     "i", (gint64)RLS_GRADE_RAW);
    while (rls_db_next(self->db, row)) {
        load_views(self, rls_db_get_integer(row, 0));
        g_autoptr(RlsSummary) summary =
            read_again(self, rls_db_get_text(row, 1), rls_db_get_text(row, 2), error);
        if (!summary)
            return FALSE;
        if (copy)
            replace_parts(self, copy, rls_db_get_integer(row, 0), summary);
    }
    if (!rls_db_check(self->db, error))
        return FALSE;
    if (self->seen == 0)
        return rls_fail(error, "windows and timelines need events, and these runs hold only totals");
    gint64 others =
        rls_db_run(self->db, "SELECT count(*) FROM chosen WHERE shown AND wall_ns NOT NULL", "") - self->seen;
    g_autofree char *counted = rls_format_count(others, "part");
    if (others > 0)
        rls_warn("left out for holding only totals, and no events: %s", counted);
    return TRUE;
}

RlsDb *rls_reread_narrow(RlsDb *db, const RlsWindow *window, GError **error)
{
    g_autoptr(RlsDb) copy = rls_db_copy(db, NULL, error);
    if (!copy)
        return NULL;
    /* A place comes back with its narrowed part. */
    rls_db_script(copy, "PRAGMA temp_store = MEMORY; BEGIN; UPDATE run_parts SET shown = -1 WHERE shown");
    if (!revisit(&(Revisit){db, window}, copy, error))
        return NULL;
    rls_db_script(copy,
                  "DELETE FROM run_parts WHERE shown = -1;"
                  "DELETE FROM run_parts WHERE run_id NOT IN (SELECT run_id FROM run_parts WHERE shown);"
                  "WITH spans AS MATERIALIZED (SELECT run_id, min(start_ns) AS first, max(end_ns) AS last"
                  "  FROM named_parts WHERE shown GROUP BY run_id)"
                  " DELETE FROM utilization WHERE id IN (SELECT id FROM spans JOIN run_parts USING(run_id)"
                  "  JOIN utilization USING(part) WHERE time_ns NOT BETWEEN first AND last)");
    if (!rls_db_run(copy, "SELECT 1 FROM run_parts LIMIT 1", "") && rls_db_check(copy, NULL)) {
        g_set_error(
            error, RLS_ERROR, RLS_ERROR_EMPTY, "nothing lies in that window; %s",
            window->by_steps
                ? "'rls-report --table steps' lists the steps, and runs without any need --from and --to"
                : "times count from each run's start, and 'rls-report --table runs' shows their lengths");
        return NULL;
    }
    return rls_db_check(copy, error) ? g_steal_pointer(&copy) : NULL;
}

gboolean rls_reread_events(RlsDb *db, const RlsWindow *window, RlsEventHook show, gpointer data,
                           GError **error)
{
    return revisit(&(Revisit){db, window, {.on_event = show}, data}, NULL, error);
}
