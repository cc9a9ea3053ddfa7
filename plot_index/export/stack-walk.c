#include "plot_index/export/stack-walk.h"

#include "common/output.h"
#include "plot_index/export/stack-nodes.sql.h"
#include "plot_index/export/stack-threads.sql.h"
#include "plot_index/export/stack-times.sql.h"
#include "plot_index/model/stack-marks.h"

typedef struct {
    gint64 caller;
    RlsExportedFrame *frame;
} Node;

typedef struct {
    RlsDb *db;
    const RlsStackWriter *writer;
    gpointer data;
    FILE *file;
    GStringChunk *texts;
    GHashTable *frames; /* by their text and file */
    GArray *nodes;      /* of the present part, by number */
    GPtrArray *stack;
    sqlite3_stmt *time; /* the part's next stack, or NULL after its last */
} Walk;

static const char *keep(const Walk *self, const char *text)
{
    return text ? g_string_chunk_insert_const(self->texts, text) : NULL;
}

static RlsExportedFrame *get_frame(const Walk *self, const char *name, const char *file, gint64 line,
                                   const char *text)
{
    g_autofree char *key = g_strconcat(text, "\xff", file, NULL);
    RlsExportedFrame *frame = g_hash_table_lookup(self->frames, key);
    if (!frame) {
        frame = g_new(RlsExportedFrame, 1);
        *frame = (RlsExportedFrame){keep(self, name), keep(self, file), line, keep(self, text)};
        g_hash_table_insert(self->frames, g_steal_pointer(&key), frame);
    }
    return frame;
}

static void add_mark(const Walk *self, const char *name, const char *mark)
{
    g_autofree char *text = g_strdup_printf("%s (%s)", name, mark);
    g_ptr_array_add(self->stack, get_frame(self, name, mark, RLS_UNKNOWN, text));
}

static void advance(Walk *self)
{
    if (!rls_db_next(self->db, self->time))
        self->time = NULL;
}

static void open_part(Walk *self, gint64 part)
{
    g_array_set_size(self->nodes, 1);
    for (sqlite3_stmt *row = rls_db_query(self->db, stack_nodes_sql, "i", part);
         rls_db_next(self->db, row);) {
        const char *function = rls_db_text(row, "function"), *text = rls_db_text(row, "frame");
        Node node = {rls_db_integer(row, "caller"),
                     get_frame(self, function ? function : text, function ? rls_db_text(row, "file") : NULL,
                               rls_db_integer(row, "line"), text)};
        g_array_append_val(self->nodes, node);
    }
    self->time = rls_db_query(self->db, stack_times_sql, "i", part);
    advance(self);
}

static void add_frames(const Walk *self, gint64 node)
{
    const Node *nodes = (Node *)self->nodes->data;
    guint first = self->stack->len;
    for (gint64 limit = self->nodes->len; node > 0 && node < limit; limit = node, node = nodes[node].caller)
        g_ptr_array_add(self->stack, nodes[node].frame);
    for (guint last = self->stack->len - 1; first < last; first++, last--) {
        gpointer inner = self->stack->pdata[first];
        self->stack->pdata[first] = self->stack->pdata[last];
        self->stack->pdata[last] = inner;
    }
}

static void write_stack(const Walk *self, sqlite3_stmt *row)
{
    const char *category = rls_db_text(row, "category"), *wait = rls_db_text(row, "wait");
    g_ptr_array_set_size(self->stack, 0);
    add_mark(self, rls_db_text(row, "operation"), RLS_MARK_OPERATION);
    add_frames(self, rls_db_integer(row, "node"));
    if (wait)
        add_mark(self, wait, RLS_MARK_WAIT);
    if (g_strcmp0(category, wait ? RLS_BLOCKED : RLS_PYTHON) != 0)
        add_mark(self, category, RLS_MARK_CATEGORY);
    self->writer->add_stack(self->data, self->file, self->stack, wait != NULL, rls_db_integer(row, "ns"),
                            rls_db_integer(row, "samples"));
}

static gboolean is_of_thread(sqlite3_stmt *time, sqlite3_stmt *thread)
{
    gboolean is_lead = rls_db_flag(time, "is_lead");
    return is_lead == rls_db_flag(thread, "is_lead") &&
           (is_lead || g_strcmp0(rls_db_text(time, "thread"), rls_db_text(thread, "thread")) == 0);
}

/* Both queries give a part's threads in the same order. Returns the number of threads. */
static guint write_threads(Walk *self, gboolean all_phases)
{
    guint count = 0;
    sqlite3_stmt *thread = rls_db_query(self->db, stack_threads_sql, "i", (gint64)all_phases);
    for (; rls_db_next(self->db, thread); count++) {
        if (!self->time)
            open_part(self, rls_db_integer(thread, "part"));
        self->writer->begin_thread(self->data, self->file, thread);
        for (; self->time && is_of_thread(self->time, thread); advance(self))
            write_stack(self, self->time);
        if (self->writer->end_thread)
            self->writer->end_thread(self->data, self->file);
    }
    if (self->writer->end)
        self->writer->end(self->data, self->file);
    return count;
}

gboolean rls_stack_walk_write(RlsDb *db, gboolean all_phases, const RlsStackWriter *writer, gpointer data,
                              const char *path, GError **error)
{
    g_autoptr(RlsOutput) output = rls_output_new(path, error);
    if (!output)
        return FALSE;
    FILE *file = fopen(rls_output_get_draft(output), "we");
    if (!file)
        return rls_fail_errno(error, path, "write");
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) nodes = g_array_new(FALSE, TRUE, sizeof(Node));
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    guint threads = write_threads(&(Walk){db, writer, data, file, texts, frames, nodes, stack}, all_phases);
    gboolean written = !ferror(file);
    if (fclose(file) != 0 || !written)
        return rls_fail_errno(error, path, "write");
    if (!rls_db_check(db, error))
        return FALSE;
    if (threads == 0)
        return rls_fail(error, "these runs hold no stacks; rls-prof records them in mode sample, and "
                               "torch.profiler with with_stack=True");
    return rls_output_commit(output, error);
}
