#include "report/tables/flame.h"

#include <string.h>

#include "plot_index/model/vocabulary.h"
#include "report/tables/call-folding.h"
#include "report/tables/dataset-private.h"

#define WHOLE_RUN G_MININT64

enum {
    WORKLOAD,
    CONFIG,
    PROCESS,
    THREAD,
    OPERATION,
    DEPTH,
    KIND,
    NAME,
    FUNCTION,
    FILE_NAME,
    LINE,
    CATEGORY,
    SECONDS,
    SELF_SECONDS,
    READY_SECONDS,
    PERCENT,
    REPETITIONS,
    LINE_HASH,
};

static const RlsColumn columns[] = {{"workload"},
                                    {"config"},
                                    {"process"},
                                    {"thread"},
                                    {"operation"},
                                    {"depth", RLS_TYPE_INTEGER},
                                    {"kind"},
                                    {"name"},
                                    {"function"},
                                    {"file"},
                                    {"line", RLS_TYPE_INTEGER},
                                    {"category"},
                                    {"seconds", RLS_TYPE_SECONDS},
                                    {"self_seconds", RLS_TYPE_SECONDS},
                                    {"ready_seconds", RLS_TYPE_SECONDS},
                                    {"percent", RLS_TYPE_PERCENT},
                                    {"repetitions", RLS_TYPE_INTEGER},
                                    {"line_hash", RLS_TYPE_INTEGER},
                                    {NULL}};

typedef struct {
    const char *names[THREAD + 1];
    gint64 bar, number, repetitions;
    RlsCallTree *tree;
} Graph;

typedef struct {
    RlsDataset *dataset;
    RlsFlameRequest request;
    RlsTable *table;
    const char *no_file, *unknown_stack;
    /* The graphs of one bar, by the name of their thread. That of the lead thread is under NULL. */
    GHashTable *graphs;
} Builder;

/* The stacks of one part, as the index holds them. */
typedef struct {
    GArray *places; /* RlsCallPlace, by number */
    GArray *nodes;  /* RlsCallNode, by number */
} StoredStacks;

static void free_graph(gpointer data)
{
    rls_call_tree_free(((Graph *)data)->tree);
    g_free(data);
}

static void stored_stacks_clear(StoredStacks *self)
{
    g_array_unref(self->places);
    g_array_unref(self->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredStacks, stored_stacks_clear)

static RlsCallPlace name_place(const Builder *self, RlsCallKind kind, const char *name)
{
    return (RlsCallPlace){kind, name, name, self->no_file};
}

static RlsCallPlace read_place(const Builder *self, sqlite3_stmt *row)
{
    RlsCallPlace place = {RLS_CALL_OWN, rls_dataset_keep_text(self->dataset, row, "name"),
                          rls_dataset_keep_text(self->dataset, row, "function"),
                          rls_dataset_keep_text(self->dataset, row, "file")};
    while (place.kind < RLS_CALL_REMARK &&
           g_strcmp0(rls_call_kinds[place.kind], rls_db_text(row, "origin")) != 0)
        place.kind++;
    gboolean by_line = place.kind == RLS_CALL_OWN && !self->request.by_function;
    place.line = MAX(rls_db_integer(row, by_line ? "line" : "first_line"), 0);
    place.line_hash = by_line ? MAX(rls_db_integer(row, "line_hash"), 0) : 0;
    return place;
}

/* Numbers that are out of range, as in a damaged index, count as 0. */
static StoredStacks read_stacks(const Builder *self, gint64 part)
{
    RlsDb *db = self->dataset->db;
    StoredStacks stored = {g_array_new(FALSE, FALSE, sizeof(RlsCallPlace)),
                           g_array_set_size(g_array_new(FALSE, TRUE, sizeof(RlsCallNode)), 1)};
    RlsCallPlace place = name_place(self, RLS_CALL_REMARK, self->unknown_stack);
    g_array_append_val(stored.places, place);
    sqlite3_stmt *row =
        rls_db_query(db, "SELECT * FROM stack_places WHERE part = ? ORDER BY place", "i", part);
    while (rls_db_next(db, row)) {
        place = read_place(self, row);
        g_array_append_val(stored.places, place);
    }
    row = rls_db_query(db, "SELECT caller, place FROM stack_nodes WHERE part = ? ORDER BY node", "i", part);
    while (rls_db_next(db, row)) {
        guint64 caller = rls_db_integer(row, "caller"), number = rls_db_integer(row, "place");
        RlsCallNode node = {caller < stored.nodes->len ? caller : 0,
                            number < stored.places->len ? number : 0};
        g_array_append_val(stored.nodes, node);
    }
    return stored;
}

static guint push_place(RlsCallTree *tree, guint caller, RlsCallPlace place)
{
    return rls_call_tree_push(tree, caller, rls_call_tree_add_place(tree, &place));
}

/* A native function lies below a frame for its library, which stays wide where the functions are many. */
static guint push_frame(RlsCallTree *tree, guint caller, RlsCallPlace place)
{
    if (place.kind != RLS_CALL_NATIVE || !*place.file)
        return push_place(tree, caller, place);
    const RlsCallPlace *outer = rls_call_tree_get_place(tree, caller);
    const char *slash = strrchr(place.file, '/');
    if (outer->kind != RLS_CALL_NATIVE || outer->file != place.file)
        caller = push_place(tree, caller,
                            (RlsCallPlace){RLS_CALL_NATIVE, slash ? slash + 1 : place.file, "", place.file});
    return *place.function ? push_place(tree, caller, place) : caller;
}

/* The time of a stored node, below one operation of one tree. */
typedef struct {
    Graph *graph;
    guint operation, node;
    const char *category, *wait;
    double ns;
    gint64 slice; /* WHOLE_RUN, unless this repeats some of that time for the graph's history */
} StoredTime;

static int compare_roots(gconstpointer first, gconstpointer second)
{
    const StoredTime *a = first, *b = second;
    if (a->graph != b->graph)
        return a->graph->number < b->graph->number ? -1 : 1;
    return (a->operation > b->operation) - (a->operation < b->operation);
}

static StoredTime read_time(const Builder *self, sqlite3_stmt *row, Graph *graph, guint node_count)
{
    RlsDataset *dataset = self->dataset;
    RlsCallPlace operation =
        name_place(self, RLS_CALL_OPERATION, rls_dataset_keep_text(dataset, row, "operation"));
    guint64 node = rls_db_integer(row, "node");
    return (StoredTime){graph,
                        push_place(graph->tree, RLS_CALL_ROOT, operation),
                        node < node_count ? node : 0,
                        rls_dataset_keep_text(dataset, row, "category"),
                        rls_dataset_keep_text(dataset, row, "wait"),
                        rls_db_real(row, "ns"),
                        WHOLE_RUN};
}

static GArray *read_times(const Builder *self, gint64 part, double weight, guint node_count)
{
    RlsDataset *dataset = self->dataset;
    GArray *times = g_array_new(FALSE, FALSE, sizeof(StoredTime));
    sqlite3_stmt *row =
        rls_dataset_query(dataset, "flame-times", "ii", part, (gint64)self->request.all_threads);
    while (rls_db_next(dataset->db, row)) {
        const char *thread =
            rls_db_text(row, "other_thread") ? rls_dataset_keep_text(dataset, row, "other_thread") : NULL;
        Graph *graph = g_hash_table_lookup(self->graphs, thread);
        if (!graph)
            continue;
        StoredTime time = read_time(self, row, graph, node_count);
        time.ns *= weight;
        g_array_append_val(times, time);
    }
    Graph *lead = self->request.history ? g_hash_table_lookup(self->graphs, NULL) : NULL;
    for (row = lead ? rls_dataset_query(dataset, "flame-history", "i", part) : NULL;
         row && rls_db_next(dataset->db, row);) {
        StoredTime time = read_time(self, row, lead, node_count);
        time.slice = rls_db_integer(row, "slice");
        g_array_append_val(times, time);
    }
    g_array_sort(times, compare_roots);
    return times;
}

/* Where a stored node was last put: as a node of the tree, below the operation of that turn. */
typedef struct {
    guint turn, node;
} Copy;

static guint copy_stack(const StoredStacks *stored, const StoredTime *time, Copy *copies, guint turn,
                        GArray *path)
{
    copies[0] = (Copy){turn, time->operation};
    guint node = time->node;
    for (g_array_set_size(path, 0); copies[node].turn != turn;
         node = g_array_index(stored->nodes, RlsCallNode, node).caller)
        g_array_append_val(path, node);
    guint copy = copies[node].node;
    for (guint i = path->len; i-- > 0;) {
        node = g_array_index(path, guint, i);
        guint place = g_array_index(stored->nodes, RlsCallNode, node).place;
        copy = push_frame(time->graph->tree, copy, g_array_index(stored->places, RlsCallPlace, place));
        copies[node] = (Copy){turn, copy};
    }
    return copy;
}

static void add_part(const Builder *self, gint64 part, double weight)
{
    g_auto(StoredStacks) stored = read_stacks(self, part);
    g_autoptr(GArray) times = read_times(self, part, weight, stored.nodes->len);
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autofree Copy *copies = g_new0(Copy, stored.nodes->len);
    for (guint i = 0, turn = 0; i < times->len; i++) {
        const StoredTime *time = &g_array_index(times, StoredTime, i);
        RlsCallTree *tree = time->graph->tree;
        turn += i == 0 || compare_roots(time - 1, time) != 0;
        guint node = copy_stack(&stored, time, copies, turn, path);
        if (!time->node && !*time->wait)
            node = push_place(tree, node, name_place(self, RLS_CALL_REMARK, self->unknown_stack));
        if (*time->wait)
            node = push_place(tree, node, name_place(self, RLS_CALL_WAIT, time->wait));
        const char *category = g_str_equal(time->wait, RLS_WAIT_CPU) ? NULL : time->category;
        if (time->slice == WHOLE_RUN)
            rls_call_tree_add_time(tree, node, time->category, time->ns);
        else
            g_array_append_vals(tree->history, &(RlsSliceTime){{node, category, time->ns}, time->slice}, 1);
    }
}

/* Comes before the graph's rows are added. */
static void write_history(const Builder *self, const Graph *graph, const guint *places)
{
    for (guint i = 0; i < graph->tree->history->len; i++) {
        const RlsSliceTime *stored = &g_array_index(graph->tree->history, RlsSliceTime, i);
        guint place = places[stored->time.node];
        RlsFrameTime time = {graph->bar, stored->slice, rls_table_count_rows(self->table) + place,
                             stored->time.category, stored->time.ns};
        g_array_append_vals(self->request.history, &time, place != G_MAXUINT);
    }
}

static void write_graph(const Builder *self, const Graph *graph)
{
    const RlsFlameRequest *request = &self->request;
    if (!request->all_frames)
        rls_call_tree_fold(graph->tree);
    if (request->depth)
        rls_call_tree_limit_depth(graph->tree, request->depth, request->visible_share);
    g_autofree guint *places = g_new(guint, graph->tree->nodes->len);
    g_autoptr(GArray) list = rls_call_tree_list(graph->tree, request->least_share,
                                                request->depth ? request->depth : G_MAXUINT, places);
    write_history(self, graph, places);
    const RlsCall *calls = (RlsCall *)list->data;
    double total = 0;
    for (guint i = 0; i < list->len; i++)
        total += calls[i].depth == 0 ? calls[i].ns : 0;
    RlsTable *table = self->table;
    const char *operation = NULL;
    for (const RlsCall *call = calls; call < calls + list->len; call++) {
        const RlsCallPlace *place = call->place;
        guint row = rls_table_add_row(table);
        operation = call->depth == 0 ? place->name : operation;
        for (guint column = 0; column <= THREAD; column++)
            rls_table_set_text(table, row, column, graph->names[column]);
        rls_table_set_text(table, row, OPERATION, operation);
        rls_table_set_integer(table, row, DEPTH, call->depth);
        rls_table_set_text(table, row, KIND, rls_call_kinds[place->kind]);
        rls_table_set_text(table, row, NAME, place->name);
        rls_table_set_text(table, row, FUNCTION, *place->file ? place->function : NULL);
        rls_table_set_text(table, row, FILE_NAME, place->file);
        rls_table_set_integer(table, row, LINE, place->line ? place->line : G_MININT64);
        rls_table_set_text(table, row, CATEGORY, call->category);
        rls_table_set_integer(table, row, SECONDS, rls_round_to_integer(call->ns));
        rls_table_set_integer(table, row, SELF_SECONDS, rls_round_to_integer(call->self_ns));
        rls_table_set_integer(table, row, READY_SECONDS, rls_round_to_integer(call->ready_ns));
        rls_table_set_number(table, row, PERCENT, 100 * call->ns / total);
        rls_table_set_integer(table, row, REPETITIONS, graph->repetitions);
        rls_table_set_integer(table, row, LINE_HASH, place->line_hash ? place->line_hash : G_MININT64);
    }
}

static int compare_graphs(gconstpointer first, gconstpointer second)
{
    const Graph *a = first, *b = second;
    return (a->number > b->number) - (a->number < b->number);
}

static void finish_bar(const Builder *self)
{
    g_autoptr(GList) graphs = g_list_sort(g_hash_table_get_values(self->graphs), compare_graphs);
    for (const GList *graph = graphs; graph; graph = graph->next)
        write_graph(self, graph->data);
    g_hash_table_remove_all(self->graphs);
}

static void start_graph(const Builder *self, sqlite3_stmt *row)
{
    const char *thread =
        rls_db_text(row, "other_thread") ? rls_dataset_keep_text(self->dataset, row, "other_thread") : NULL;
    if (g_hash_table_contains(self->graphs, thread))
        return;
    Graph *graph = g_new(Graph, 1);
    *graph = (Graph){{NULL},
                     rls_db_integer(row, "bar"),
                     rls_db_integer(row, "graph"),
                     rls_db_integer(row, "repetitions"),
                     rls_call_tree_new()};
    for (guint column = 0; column <= THREAD; column++)
        graph->names[column] = rls_dataset_keep_text(self->dataset, row, columns[column].name);
    g_hash_table_insert(self->graphs, (gpointer)thread, graph);
}

static gboolean names_processes(char *const *where)
{
    static const char *const names[] = {"process", "role", "title", "rank", NULL};
    for (; where && *where; where++) {
        g_autofree char *column = g_ascii_strdown(*where, (gssize)strcspn(*where, "="));
        if (g_strv_contains(names, rls_where_skip_prefix(column)))
            return TRUE;
    }
    return FALSE;
}

RlsTable *rls_dataset_new_flame(RlsDataset *self, const RlsFlameRequest *request, guint *graphs,
                                GError **error)
{
    g_autoptr(RlsTable) table = rls_table_new("flame", columns);
    g_autoptr(GHashTable) of_bar = g_hash_table_new_full(NULL, NULL, NULL, free_graph);
    Builder builder = {
        self, *request, table, g_string_chunk_insert_const(self->texts, ""), RLS_UNKNOWN_STACK, of_bar};
    builder.request.all_processes |= names_processes(self->selection->where);
    builder.request.all_threads |= rls_row_filter_mentions(&self->filter, "thread");
    sqlite3_stmt *row = rls_dataset_query(self, "flame-graphs", "iii", (gint64)builder.request.all_processes,
                                          (gint64)builder.request.all_threads,
                                          request->most_graphs ? (gint64)request->most_graphs : -1);
    gint64 count = 0;
    for (gboolean more = rls_db_next(self->db, row); more;) {
        gint64 bar = rls_db_integer(row, "bar"), part = rls_db_integer(row, "part");
        double weight = rls_db_real(row, "weight");
        count = rls_db_integer(row, "graphs");
        for (; more && rls_db_integer(row, "part") == part; more = rls_db_next(self->db, row))
            start_graph(&builder, row);
        add_part(&builder, part, weight);
        if (!more || rls_db_integer(row, "bar") != bar)
            finish_bar(&builder);
    }
    if (graphs)
        *graphs = count;
    return rls_db_check(self->db, error) ? g_steal_pointer(&table) : NULL;
}
