/* Timings that a user typed or saved from a spreadsheet. Each row is a run. */
#include "plot_index/analysis/int-map.h"
#include "plot_index/readers/reader.h"
#include "plot_index/readers/tabular/csv.h"

enum {
    MAX_ROWS = 100000,
    MAX_EXTRA_COLUMNS = 64
};

typedef struct {
    int workload, algo, env, config, seconds, repetition, machine, process, phase, status;
} Columns;

/* A row's seconds under both decimal marks, since only the whole column shows which one the file uses. */
typedef struct {
    RlsPart *part;
    gint64 with_point, with_comma; /* RLS_UNKNOWN where it is no number */
} Timing;

/* The rows of one workload and config. The texts are the summary's, so equal ones are one pointer. */
typedef struct {
    const char *workload, *config;
    const char *process, *phase; /* of its first row */
    guint number;
    gint64 last_repetition;
} Group;

typedef struct {
    RlsSummary *summary;
    Columns columns;
    GArray *timings;
    GHashTable *spellings; /* the first of each name, by its column and folded case */
    GHashTable *groups;    /* a set of Group */
    RlsIntMap repetitions; /* a set of a group's number with one of its repetitions */
    gboolean saw_point, saw_comma, saw_whole;
    char separator, ambiguous_mark;
    GError *ambiguity; /* about the first number that reads both ways */
} Reading;

static Columns find_columns(const RlsCsvRow *row)
{
    return (Columns){rls_csv_find(row, "workload", NULL),
                     rls_csv_find(row, "algo", "algorithm", NULL),
                     rls_csv_find(row, "env", "environment", NULL),
                     rls_csv_find(row, "config", "configuration", NULL),
                     rls_csv_find(row, "seconds", "totaltracetimesec", NULL),
                     rls_csv_find(row, "repetition", NULL),
                     rls_csv_find(row, "machine", NULL),
                     rls_csv_find(row, "process", NULL),
                     rls_csv_find(row, "phase", NULL),
                     rls_csv_find(row, "status", NULL)};
}

static gboolean names_workload(const Columns *columns)
{
    return columns->workload >= 0 || (columns->algo >= 0 && columns->env >= 0);
}

static gboolean is_header(const RlsCsvRow *row)
{
    /* The tables that rls writes have these columns too, and hold shares or means. */
    if (rls_csv_find(row, "operation", "category", "kernel", "step", "function", "critical", "basis",
                     "repetitions", "overheadpercent", "stddevseconds", NULL) >= 0)
        return FALSE;
    Columns columns = find_columns(row);
    int found = names_workload(&columns) + (columns.config >= 0) + (columns.seconds >= 0);
    /* A small table that lacks one of the three is accepted too, so that the error can name that column. */
    return found == 3 || (found == 2 && row->cells->len <= 4 &&
                          (columns.seconds >= 0 || rls_csv_find(row, "time", "duration", "runtime", "sec",
                                                                "secs", "minutes", "ms", NULL) >= 0));
}

static gboolean check_header(Reading *self, const RlsCsvRow *row, GError **error)
{
    const Columns *columns = &self->columns;
    self->columns = find_columns(row);
    self->separator = row->separator;
    if (!names_workload(columns) || columns->config < 0 || columns->seconds < 0)
        return rls_fail(error, "%s: the header has no column %s; timings need workload, config and seconds",
                        row->path,
                        columns->config < 0    ? "'config'"
                        : columns->seconds < 0 ? "'seconds'"
                                               : "'workload', nor 'algo' and 'env'");
    const int used[] = {columns->workload, columns->algo, columns->env, columns->config, columns->seconds};
    for (guint i = 0; i < G_N_ELEMENTS(used); i++)
        for (guint j = used[i] + 1; used[i] >= 0 && j < row->keys->len; j++)
            if (g_str_equal(row->keys->pdata[j], row->keys->pdata[used[i]]))
                return rls_fail(error, "%s: the header has the column '%s' twice; remove or rename one",
                                row->path, (char *)row->keys->pdata[j]);
    return TRUE;
}

/* Names that differ only in case, in a final full stop or in how their letters are encoded are one. */
static const char *get_name(Reading *self, const RlsCsvRow *row, int column)
{
    const char *cell = rls_csv_get(row, column);
    if (!*cell)
        return "";
    gboolean ascii = g_str_is_ascii(cell); /* normalising is slow */
    g_autofree char *name = ascii ? g_strdup(cell) : g_utf8_normalize(cell, -1, G_NORMALIZE_NFC);
    g_autofree char *plain = ascii ? NULL : g_utf8_normalize(name, -1, G_NORMALIZE_NFKC);
    g_autofree char *folded = ascii ? g_ascii_strdown(cell, -1) : g_utf8_casefold(plain, -1);
    if (g_str_has_suffix(folded, "."))
        folded[strlen(folded) - 1] = '\0';
    /* The baseline is known by this word in lower case. */
    gboolean reserved = column == self->columns.config && strstr(folded, "instrumented");
    G_STATIC_ASSERT(RLS_CSV_MAX_COLUMNS <= 64 * 64);
    const char tag[] = {(char)('0' + column / 64), (char)('0' + column % 64), '\0'};
    g_autofree char *key = g_strconcat(tag, folded, NULL);
    const char *first = g_hash_table_lookup(self->spellings, key);
    if (!first) {
        first = rls_summary_text(self->summary, reserved ? folded : name);
        g_hash_table_insert(self->spellings, g_steal_pointer(&key), (gpointer)first);
    }
    return first;
}

static gboolean is_total(const RlsCsvRow *row)
{
    static const char *const words[] = {"total", "totals", "sum", "mean", "average", "median", NULL};
    guint first = 0;
    while (!*rls_csv_get(row, (int)first))
        first++;
    g_autofree char *word = g_ascii_strdown(rls_csv_get(row, (int)first), -1);
    return g_strv_contains(words, g_strchomp(g_strdelimit(word, ":", ' ')));
}

static gboolean read_seconds(Reading *self, const RlsCsvRow *row, Timing *timing, GError **error)
{
    const char *given = rls_csv_get(row, self->columns.seconds);
    g_autofree char *cell =
        g_str_is_ascii(given) ? g_strdup(given) : g_utf8_normalize(given, -1, G_NORMALIZE_NFKC);
    gboolean point = rls_csv_parse_number(cell, '.', "s", 9, &timing->with_point);
    gboolean comma = rls_csv_parse_number(cell, ',', "s", 9, &timing->with_comma);
    if (!point && !comma)
        return rls_csv_fail(row, error, "'%.40s' is no number of seconds; write one such as 12.5", cell);
    timing->with_point = point ? timing->with_point : timing->with_comma;
    timing->with_comma = comma ? timing->with_comma : timing->with_point;
    if (timing->with_point <= 0)
        return rls_csv_fail(row, error, "a run cannot take %.40s seconds; write 'failed' if it did", cell);
    self->saw_point |= !comma;
    self->saw_comma |= !point;
    self->saw_whole |= !strpbrk(cell, ".,");
    if (timing->with_point == timing->with_comma)
        return TRUE;
    char mark = strchr(cell, ',') ? ',' : '.';
    if (!self->ambiguity)
        rls_csv_fail(
            row, &self->ambiguity,
            "'%s' is ambiguous, as '%c' may mark decimals or thousands; write it without a thousands "
            "mark, or with four decimals",
            cell, mark);
    self->ambiguous_mark = !self->ambiguous_mark || self->ambiguous_mark == mark ? mark : '?';
    return TRUE;
}

/* The decimal mark, or NUL if the file leaves it open. */
static char choose_mark(const Reading *self)
{
    if (self->saw_point != self->saw_comma || !self->ambiguity)
        return self->saw_comma ? ',' : '.';
    if (self->saw_point || self->ambiguous_mark == '?')
        return '\0';
    /* Spreadsheets write semicolons where the comma is the decimal mark, and there 1.234 beside 987 may well
     * be a thousand. */
    if (self->ambiguous_mark == ',')
        return self->separator == ';' ? ',' : '\0';
    return self->separator == ';' && self->saw_whole ? '\0' : '.';
}

static gboolean number_repetition(Reading *self, const RlsCsvRow *row, Group *group, GError **error)
{
    const char *given = rls_csv_get(row, self->columns.repetition);
    gint64 number = group->last_repetition + 1;
    if (*given && (!(rls_csv_parse_number(given, '.', "", 0, &number) ||
                     rls_csv_parse_number(given, ',', "", 0, &number)) ||
                   number < 0 || number >= G_MAXINT32 - MAX_ROWS))
        return rls_csv_fail(row, error, "the repetition '%.40s' is no whole number", given);
    guint64 key = (guint64)number << 20 | group->number;
    G_STATIC_ASSERT(MAX_ROWS < 1 << 20);
    if (rls_int_map_get(&self->repetitions, key))
        return rls_csv_fail(row, error,
                            "repetition %" G_GINT64_FORMAT " of this workload and config occurs twice; "
                            "renumber it, or remove the column",
                            number);
    rls_int_map_set(&self->repetitions, key, TRUE);
    group->last_repetition = number;
    return TRUE;
}

static guint hash_group(gconstpointer group)
{
    return g_str_hash(((const Group *)group)->workload) * 1000003 +
           g_str_hash(((const Group *)group)->config);
}

static gboolean is_same_group(gconstpointer first, gconstpointer second)
{
    const Group *a = first, *b = second;
    return a->workload == b->workload && a->config == b->config;
}

/* NULL if the group's first row had another process or phase. */
static Group *get_group(Reading *self, const RlsCsvRow *row, const char *workload, const char *config)
{
    Group wanted = {workload, config, get_name(self, row, self->columns.process),
                    get_name(self, row, self->columns.phase), g_hash_table_size(self->groups)};
    Group *group = g_hash_table_lookup(self->groups, &wanted);
    if (!group)
        g_hash_table_add(self->groups, group = g_memdup2(&wanted, sizeof wanted));
    return g_str_equal(group->process, wanted.process) && g_str_equal(group->phase, wanted.phase) ? group
                                                                                                  : NULL;
}

static void add_metadata(Reading *self, const RlsCsvRow *row, RlsPart *part)
{
    const Columns *columns = &self->columns;
    for (int i = 0, added = 0; i < (int)row->header->len && added < MAX_EXTRA_COLUMNS; i++) {
        const char *key = i == columns->algo ? "algo" : i == columns->env ? "env" : row->header->pdata[i];
        if (i == columns->workload || i == columns->config || i == columns->seconds ||
            i == columns->repetition || i == columns->machine || !*key || !*rls_csv_get(row, i))
            continue;
        g_autofree char *lower = g_ascii_strdown(key, -1);
        RLS_PART_ADD(part, RLS_ROWS_METADATA, RlsMetadata, rls_summary_text(self->summary, lower),
                     get_name(self, row, i));
        added++;
        /* The index stores both texts again for every row. */
        rls_summary_weigh_name(self->summary, &self->summary->text_bytes,
                               strlen(key) + strlen(rls_csv_get(row, i)));
    }
}

/* The cell, under status or seconds, that says that the run failed. NULL if there is none. */
static const char *find_failure(const Reading *self, const RlsCsvRow *row)
{
    static const char *const words[] = {"fail",   "error", "crash",  "timeout",     "timed out", "oom",
                                        "killed", "abort", "cancel", "interrupted", "unfinished"};
    const char *cells[] = {rls_csv_get(row, self->columns.status), rls_csv_get(row, self->columns.seconds)};
    for (guint i = 0; i < G_N_ELEMENTS(cells); i++)
        for (guint j = 0; j < G_N_ELEMENTS(words); j++)
            if (g_ascii_strncasecmp(cells[i], words[j], strlen(words[j])) == 0)
                return cells[i];
    return NULL;
}

static gboolean take_row(const RlsCsvRow *row, gpointer data, GError **error)
{
    Reading *self = data;
    const Columns *columns = &self->columns;
    if (!self->separator && !check_header(self, row, error))
        return FALSE;
    if (self->summary->excess)
        return rls_csv_fail(row, error, "%s", self->summary->excess);
    const char *algo = get_name(self, row, columns->algo), *env = get_name(self, row, columns->env);
    const char *workload = get_name(self, row, columns->workload),
               *config = get_name(self, row, columns->config);
    if (!*workload && *algo && *env)
        workload = rls_summary_printf(self->summary, "%s/%s", algo, env);
    if (*rls_csv_get(row, 0) == '#' || ((!*workload || !*config) && is_total(row))) {
        rls_csv_add_problem(row, self->summary, "skipped-row", "a comment or a total is no timing; skipped");
        return TRUE;
    }
    if (row->cells->len > row->header->len)
        return rls_csv_fail(row, error,
                            "%u cells under a header of %u; put quotes around a name or a decimal that "
                            "holds '%c'",
                            row->cells->len, row->header->len, row->separator);
    const char *failure = find_failure(self, row);
    if (!failure && rls_csv_is_missing(rls_csv_get(row, columns->seconds))) {
        rls_csv_add_problem(row, self->summary, "skipped-row", "a row gives no seconds; skipped");
        return TRUE;
    }
    if (!*workload || !*config)
        return rls_csv_fail(row, error, "the %s is empty; give it in every row",
                            *config ? "workload" : "config");
    if (strchr(workload, '\n') || strchr(config, '\n'))
        return rls_csv_fail(row, error, "a name runs over several lines; is a quote left open?");
    Group *group = get_group(self, row, workload, config);
    if (!group)
        return rls_csv_fail(row, error,
                            "another process or phase of this workload and config would be averaged as a "
                            "repetition; give one row for each whole run");
    if (self->timings->len == MAX_ROWS)
        return rls_csv_fail(row, error, "more than %d timings", MAX_ROWS);

    Timing timing = {
        rls_summary_add_part(self->summary, row->path, "timings", RLS_GRADE_TOTAL, RLS_GROUP_ALONE)};
    timing.part->stated_workload = workload;
    timing.part->stated_config = config;
    timing.part->stated_status = rls_summary_text(self->summary, failure);
    rls_summary_weigh_name(self->summary, &self->summary->text_bytes, strlen(workload) + strlen(config));
    add_metadata(self, row, timing.part);
    if ((!failure && !read_seconds(self, row, &timing, error)) || !number_repetition(self, row, group, error))
        return FALSE;
    timing.part->stated_repetition = group->last_repetition;
    timing.part->machine = *rls_csv_get(row, columns->machine) ? get_name(self, row, columns->machine) : NULL;
    timing.part->process = RLS_MAIN_PROCESS;
    timing.part->phase = RLS_TRAINING;
    g_array_append_val(self->timings, timing);
    return TRUE;
}

static const RlsCsvFormat format = {is_header, take_row};

static gboolean read_timings(Reading *self, const char *path, GError **error)
{
    if (!rls_csv_read(&format, path, self, error))
        return FALSE;
    if (self->timings->len == 0)
        return rls_fail(error, "%s: has no timings under its header", path);
    char mark = choose_mark(self);
    if (!mark) {
        g_propagate_error(error, g_steal_pointer(&self->ambiguity));
        return FALSE;
    }
    for (guint i = 0; i < self->timings->len; i++) {
        const Timing *timing = &g_array_index(self->timings, Timing, i);
        if (timing->with_point > 0)
            rls_part_set_untraced(timing->part, mark == '.' ? timing->with_point : timing->with_comma);
    }
    return TRUE;
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    Reading self = {unit->summary, .timings = g_array_new(FALSE, FALSE, sizeof(Timing)),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                    g_hash_table_new_full(hash_group, is_same_group, g_free, NULL)};
    gboolean done = read_timings(&self, unit->paths[0], error);
    g_clear_error(&self.ambiguity);
    rls_int_map_clear(&self.repetitions);
    g_hash_table_unref(self.groups);
    g_hash_table_unref(self.spellings);
    g_array_unref(self.timings);
    return done;
}

static gboolean recognise(const RlsHead *head)
{
    /* RL-Scope's raw table has a row for every report of progress, not for every run. */
    return !g_str_equal(head->name, "overall_training_progress.raw.csv") && rls_csv_recognise(&format, head);
}

const RlsReader rls_timings_reader = {"timings", recognise, NULL, read_unit};
