/* Finds the same function in runs that may lie in different folders. */
#include <string.h>

#include "plot_index/model/times.h"
#include "report/tables/compare-code-private.h"
#include "report/tables/dataset-private.h"

/* Among more functions of one name in files of one name, only equal paths match. */
#define MOST_NAMESAKES 32

/* A function as one run has it. */
typedef struct {
    const char *name, *origin, *file;
    guint first_row, end_row;
    RlsCodeFunction *function;
} Sighting;

typedef struct {
    gint64 run, line, first_line, hash, samples;
    const char *callee;
    double seconds;
} Row;

typedef struct {
    GPtrArray *functions;
    GHashTable *by_path, *by_file_name; /* a function, and an array of namesakes */
    GHashTable *lines;
    guint side;
    /* Of the present run. */
    GArray *sightings, *rows;
    GHashTable *taken;
} Loader;

static void function_free(gpointer data)
{
    RlsCodeFunction *function = data;
    g_ptr_array_unref(function->lines[0]);
    g_ptr_array_unref(function->lines[1]);
    g_free(function);
}

static const char *get_file_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

static char *dup_key(const Sighting *sighting, const char *file)
{
    return g_strjoin("\xff", sighting->origin, sighting->name, file, NULL);
}

static gsize count_common_ending(const char *a, const char *b)
{
    gsize count = 0, a_size = strlen(a), b_size = strlen(b);
    while (count < MIN(a_size, b_size) && a[a_size - 1 - count] == b[b_size - 1 - count])
        count++;
    return count;
}

static void take(const Loader *self, Sighting *sighting, RlsCodeFunction *function)
{
    sighting->function = function;
    function->files[self->side] = function->files[self->side] ? function->files[self->side] : sighting->file;
    g_hash_table_add(self->taken, function);
    g_hash_table_insert(self->by_path, dup_key(sighting, sighting->file), function);
}

typedef struct {
    gsize common;
    Sighting *sighting;
    RlsCodeFunction *function;
} Candidate;

static int compare_candidates(gconstpointer first, gconstpointer second)
{
    const Candidate *a = first, *b = second;
    return (a->common < b->common) - (a->common > b->common);
}

static GPtrArray *get_namesakes(const Loader *self, const Sighting *sighting)
{
    g_autofree char *key = dup_key(sighting, get_file_name(sighting->file));
    GPtrArray *namesakes = g_hash_table_lookup(self->by_file_name, key);
    if (!namesakes)
        g_hash_table_insert(self->by_file_name, g_steal_pointer(&key), namesakes = g_ptr_array_new());
    return namesakes;
}

/* Equal paths match first, then the files of one name whose paths end most alike. */
static void identify_functions(const Loader *self)
{
    Sighting *all = (Sighting *)self->sightings->data;
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < self->sightings->len; i++) {
        g_autofree char *key = dup_key(&all[i], all[i].file);
        RlsCodeFunction *same = g_hash_table_lookup(self->by_path, key);
        const GPtrArray *namesakes = get_namesakes(self, &all[i]);
        if (same)
            g_array_append_vals(candidates, &(Candidate){G_MAXSIZE, &all[i], same}, 1);
        for (guint j = 0; j < namesakes->len && namesakes->len <= MOST_NAMESAKES; j++) {
            RlsCodeFunction *other = namesakes->pdata[j];
            gsize common = count_common_ending(all[i].file, other->files[other->files[0] == NULL]);
            g_array_append_vals(candidates, &(Candidate){common, &all[i], other}, 1);
        }
    }
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        if (!candidate->sighting->function && !g_hash_table_contains(self->taken, candidate->function))
            take(self, candidate->sighting, candidate->function);
    }
    for (guint i = 0; i < self->sightings->len; i++) {
        if (all[i].function)
            continue;
        RlsCodeFunction *function = g_new(RlsCodeFunction, 1);
        *function = (RlsCodeFunction){
            all[i].name, all[i].origin,
            .lines = {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)}};
        g_ptr_array_add(self->functions, function);
        g_ptr_array_add(get_namesakes(self, &all[i]), function);
        take(self, &all[i], function);
    }
}

static void add_time(RlsCodeTime *time, const Row *row)
{
    if (time->run != row->run) {
        time->squares += time->in_run * time->in_run;
        time->in_run = 0;
        time->run = row->run;
    }
    time->in_run += row->seconds;
    time->seconds += row->seconds;
    time->samples = rls_add_times(time->samples, MAX(row->samples, 0));
}

static void add_to_line(const Loader *self, RlsCodeFunction *function, const Row *row)
{
    g_autofree char *key =
        g_strdup_printf("%p %u %" G_GINT64_FORMAT, (void *)function, self->side, row->line);
    RlsCodeLine *line = g_hash_table_lookup(self->lines, key);
    if (!line) {
        line = g_memdup2(&(RlsCodeLine){row->line, row->first_line, row->hash}, sizeof *line);
        g_ptr_array_add(function->lines[self->side], line);
        g_hash_table_insert(self->lines, g_steal_pointer(&key), line);
    }
    add_time(&line->time, row);
    if (row->seconds > line->callee_seconds) {
        line->callee = row->callee;
        line->callee_seconds = row->seconds;
    }
}

static void finish_run(const Loader *self)
{
    identify_functions(self);
    for (guint i = 0; i < self->sightings->len; i++) {
        const Sighting *sighting = &g_array_index(self->sightings, Sighting, i);
        for (guint j = sighting->first_row; j < sighting->end_row; j++) {
            const Row *row = &g_array_index(self->rows, Row, j);
            add_time(&sighting->function->times[self->side], row);
            if (g_str_equal(sighting->origin, RLS_OWN_CODE))
                add_to_line(self, sighting->function, row);
        }
    }
    g_array_set_size(self->sightings, 0);
    g_array_set_size(self->rows, 0);
    g_hash_table_remove_all(self->taken);
}

static void load_side(const Loader *self, const RlsCodeSide *side)
{
    RlsDataset *dataset = side->dataset;
    for (sqlite3_stmt *found = rls_dataset_query(dataset, "side-code", "i", side->bar);
         rls_db_next(dataset->db, found);) {
        Row row = {rls_db_integer(found, "run_id"),
                   rls_db_integer(found, "line"),
                   rls_db_integer(found, "first_line"),
                   rls_db_integer(found, "line_hash"),
                   rls_db_integer(found, "samples"),
                   rls_dataset_keep_text(dataset, found, "callee"),
                   rls_db_real(found, "ns") / 1e9 / side->steps};
        if (self->rows->len > 0 && g_array_index(self->rows, Row, 0).run != row.run)
            finish_run(self);
        Sighting sighting = {rls_dataset_keep_text(dataset, found, "name"),
                             rls_dataset_keep_text(dataset, found, "origin"),
                             rls_dataset_keep_text(dataset, found, "file"), self->rows->len};
        const Sighting *last =
            self->sightings->len ? &g_array_index(self->sightings, Sighting, self->sightings->len - 1) : NULL;
        if (!last || last->name != sighting.name || last->origin != sighting.origin ||
            last->file != sighting.file)
            g_array_append_val(self->sightings, sighting);
        g_array_index(self->sightings, Sighting, self->sightings->len - 1).end_row =
            g_array_append_val(self->rows, row)->len;
    }
    finish_run(self);
}

/* For each name, the one own function on this side whose file the other side lacks, or NULL if there are
 * several. */
static GHashTable *list_lone_functions(const GPtrArray *functions, guint side)
{
    g_autoptr(GHashTable) other_files = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *lone = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < functions->len; i++) {
        const RlsCodeFunction *function = functions->pdata[i];
        if (function->lines[!side]->len > 0)
            g_hash_table_add(other_files, (gpointer)get_file_name(function->files[!side]));
    }
    for (guint i = 0; i < functions->len; i++) {
        RlsCodeFunction *function = functions->pdata[i];
        if (function->lines[side]->len > 0 &&
            !g_hash_table_contains(other_files, get_file_name(function->files[side])))
            g_hash_table_insert(lone, (gpointer)function->name,
                                g_hash_table_contains(lone, function->name) ? NULL : function);
    }
    return lone;
}

/* A script is often copied before it is changed, as from slow.py to fast.py. */
static void join_renamed_files(GPtrArray *functions)
{
    g_autoptr(GHashTable) before = list_lone_functions(functions, 0),
                          after = list_lone_functions(functions, 1);
    for (guint i = functions->len; i-- > 0;) {
        RlsCodeFunction *new = functions->pdata[i], *base = g_hash_table_lookup(before, new->name);
        if (!base || g_hash_table_lookup(after, new->name) != new)
            continue;
        base->files[1] = new->files[1];
        base->times[1] = new->times[1];
        g_ptr_array_extend_and_steal(base->lines[1], g_steal_pointer(&new->lines[1]));
        new->lines[1] = g_ptr_array_new();
        g_hash_table_remove(after, new->name);
        g_ptr_array_remove_index_fast(functions, i);
    }
}

static int compare_numbers(gconstpointer first, gconstpointer second)
{
    const RlsCodeLine *a = *(RlsCodeLine *const *)first, *b = *(RlsCodeLine *const *)second;
    return (a->number > b->number) - (a->number < b->number);
}

GPtrArray *rls_code_load_functions(const RlsCodeSide sides[2])
{
    GPtrArray *functions = g_ptr_array_new_with_free_func(function_free);
    g_autoptr(GHashTable) by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_file_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(Sighting)),
                      rows = g_array_new(FALSE, FALSE, sizeof(Row));
    for (guint side = 0; side < 2; side++)
        load_side(&(Loader){functions, by_path, by_file_name, lines, side, sightings, rows, taken},
                  &sides[side]);
    join_renamed_files(functions);
    for (guint i = 0; i < functions->len; i++)
        for (guint side = 0; side < 2; side++)
            g_ptr_array_sort(((RlsCodeFunction *)functions->pdata[i])->lines[side], compare_numbers);
    return functions;
}
