/* Folded stacks, in microseconds. They make one flame graph, so the waits of other threads than the lead are
 * left out. */
#include "plot_index/export/stack-walk.h"
#include "plot_index/export/stacks.h"

#include "common/format.h"
#include "plot_index/model/stack-marks.h"

typedef struct {
    GString *prefix, *line;
    gboolean is_lead;
    gint64 lines;
} Writer;

/* The format has no escapes, so the separator becomes a comma. A line that starts with "#" is a comment. */
static void append_frame(GString *line, const char *text)
{
    g_autofree char *shown = g_strdelimit(rls_format_line(text), ";", ',');
    g_string_append(line, line->len ? ";" : *shown == '#' ? " " : "");
    g_string_append(line, shown);
}

static void append_mark(GString *line, const char *name, const char *mark)
{
    g_autofree char *text = g_strdup_printf("%s (%s)", name, mark);
    append_frame(line, text);
}

static void begin_thread(gpointer data, G_GNUC_UNUSED FILE *file, sqlite3_stmt *row)
{
    Writer *self = data;
    const char *thread = rls_db_text(row, "thread");
    self->is_lead = rls_db_flag(row, "is_lead");
    g_string_truncate(self->prefix, 0);
    if (!rls_db_flag(row, "is_only_driver"))
        append_mark(self->prefix, rls_db_text(row, "process"), RLS_MARK_PROCESS);
    if (!self->is_lead)
        append_mark(self->prefix, thread && *thread ? thread : "unnamed", RLS_MARK_THREAD);
}

static void add_stack(gpointer data, FILE *file, const GPtrArray *frames, gboolean waits, gint64 ns,
                      G_GNUC_UNUSED gint64 samples)
{
    Writer *self = data;
    gint64 microseconds = ns / 1000 + (ns % 1000 >= 500);
    if (microseconds <= 0 || (waits && !self->is_lead))
        return;
    g_string_assign(self->line, self->prefix->str);
    for (guint i = 0; i < frames->len; i++)
        append_frame(self->line, ((const RlsExportedFrame *)frames->pdata[i])->text);
    fprintf(file, "%s %" G_GINT64_FORMAT "\n", self->line->str, microseconds);
    self->lines++;
}

gboolean rls_export_folded(RlsDb *db, const RlsSelection *selection, const char *path, GError **error)
{
    static const RlsStackWriter writer = {begin_thread, add_stack};
    g_autoptr(GString) prefix = g_string_new(NULL), line = g_string_new(NULL);
    Writer self = {prefix, line};
    if (!rls_stack_walk_write(db, selection->all_phases, &writer, &self, path, error))
        return FALSE;
    g_autofree char *counted = rls_format_count(self.lines, "stack");
    rls_note("wrote %s to %s, in microseconds", counted, path);
    return TRUE;
}
