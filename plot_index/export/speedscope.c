/* A file for speedscope, with a sampled profile for each thread of each part. */
#include "plot_index/export/stack-walk.h"
#include "plot_index/export/stacks.h"

#include "common/cli.h"
#include "common/format.h"
#include "plot_index/model/times.h"
#include "plot_index/readers/json-document.h"

typedef struct {
    GPtrArray *frames; /* RlsExportedFrame, by number less 1 */
    gint64 profiles;
    /* Of the present profile. */
    GString *weights, *counts;
    gint64 total_ns;
} Writer;

/* Writes the key, with what precedes it, and the text. Does nothing if that is NULL. */
static void put_text(FILE *file, const char *key, const char *text)
{
    g_autoptr(json_t) string = text ? json_string(text) : NULL;
    if (!string)
        return;
    fputs(key, file);
    json_dumpf(string, file, JSON_ENCODE_ANY);
}

static char *dup_profile_name(sqlite3_stmt *row)
{
    const char *phase = rls_db_text(row, "phase"), *thread = rls_db_text(row, "thread");
    GString *name = g_string_new(rls_db_text(row, "process"));
    if (phase && !g_str_equal(phase, RLS_TRAINING))
        g_string_append_printf(name, ", %s", phase);
    if (thread)
        g_string_append_printf(name, ": %s", thread);
    return g_string_free(name, FALSE);
}

static void begin_thread(gpointer data, FILE *file, sqlite3_stmt *row)
{
    Writer *self = data;
    if (self->profiles++ == 0) {
        g_autofree char *exporter = g_strconcat("rls@", rls_version, NULL);
        fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\"", file);
        put_text(file, ",\"exporter\":", exporter);
        fputs(",\"activeProfileIndex\":0,\"profiles\":[\n", file);
    } else {
        fputs(",\n", file);
    }
    g_autofree char *name = dup_profile_name(row);
    fputs("{\"type\":\"sampled\",\"unit\":\"nanoseconds\",\"startValue\":0", file);
    put_text(file, ",\"name\":", name);
    /* speedscope passes over this member and rlsSamples, which let rls read the part back. */
    fprintf(file, ",\"rls\":{\"lead\":%s", rls_db_flag(row, "is_lead") ? "true" : "false");
    put_text(file, ",\"process\":", rls_db_text(row, "process"));
    put_text(file, ",\"phase\":", rls_db_text(row, "phase"));
    put_text(file, ",\"role\":", rls_db_text(row, "role"));
    put_text(file, ",\"title\":", rls_db_text(row, "title"));
    put_text(file, ",\"thread\":", rls_db_text(row, "thread"));
    if (rls_db_integer(row, "rank") != RLS_UNKNOWN)
        fprintf(file, ",\"rank\":%" G_GINT64_FORMAT, rls_db_integer(row, "rank"));
    fputs("},\"samples\":[", file);
    g_string_truncate(self->weights, 0);
    g_string_truncate(self->counts, 0);
    self->total_ns = 0;
}

static void add_stack(gpointer data, FILE *file, const GPtrArray *frames, G_GNUC_UNUSED gboolean waits,
                      gint64 ns, gint64 samples)
{
    Writer *self = data;
    const char *comma = self->weights->len ? "," : "";
    if (ns <= 0)
        return;
    fprintf(file, "%s\n[", comma);
    for (guint i = 0; i < frames->len; i++) {
        RlsExportedFrame *frame = frames->pdata[i];
        if (!frame->number) {
            g_ptr_array_add(self->frames, frame);
            frame->number = self->frames->len;
        }
        fprintf(file, "%s%u", i ? "," : "", frame->number - 1);
    }
    fputc(']', file);
    g_string_append_printf(self->weights, "%s%" G_GINT64_FORMAT, comma, ns);
    if (samples == RLS_UNKNOWN)
        g_string_append_printf(self->counts, "%snull", comma);
    else
        g_string_append_printf(self->counts, "%s%" G_GINT64_FORMAT, comma, samples);
    self->total_ns = rls_add_times(self->total_ns, ns);
}

static void end_thread(gpointer data, FILE *file)
{
    const Writer *self = data;
    fprintf(file, "],\n\"weights\":[%s],\n\"rlsSamples\":[%s],\n\"endValue\":%" G_GINT64_FORMAT "}",
            self->weights->str, self->counts->str, self->total_ns);
}

static void end(gpointer data, FILE *file)
{
    const Writer *self = data;
    fputs("],\n\"shared\":{\"frames\":[", file);
    for (guint i = 0; i < self->frames->len; i++) {
        const RlsExportedFrame *frame = self->frames->pdata[i];
        put_text(file, i ? ",\n{\"name\":" : "\n{\"name\":", frame->name);
        put_text(file, ",\"file\":", frame->file);
        if (frame->line != RLS_UNKNOWN)
            fprintf(file, ",\"line\":%" G_GINT64_FORMAT, frame->line);
        fputc('}', file);
    }
    fputs("]}}\n", file);
}

gboolean rls_export_speedscope(RlsDb *db, const char *path, GError **error)
{
    static const RlsStackWriter writer = {begin_thread, add_stack, end_thread, end};
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GString) weights = g_string_new(NULL), counts = g_string_new(NULL);
    Writer self = {frames, 0, weights, counts};
    if (!rls_stack_walk_write(db, TRUE, &writer, &self, path, error))
        return FALSE;
    g_autofree char *counted = rls_format_count(self.profiles, "profile");
    rls_note("wrote %s to %s; open it at https://www.speedscope.app", counted, path);
    return TRUE;
}
