#include "capture/launch/record.h"

#include <string.h>

#include "capture/channel/clock.h"
#include "capture/cluster/launcher-rank.h"
#include "common/cli.h"

#define FILE_NAME "run.json"
#define FORMAT "rls-run"
#define VERSION 1

json_t *rls_record_new(char **command, const char *workload, char **metadata)
{
    json_t *words = json_array(), *columns = json_object();
    for (char **word = command; *word; word++)
        json_array_append_new(words, rls_json_new_text(*word));
    for (char **pair = metadata; pair && *pair; pair++) {
        const char *equals = strchr(*pair, '=');
        g_autofree char *key = g_utf8_make_valid(*pair, equals - *pair);
        json_object_set_new(columns, key, rls_json_new_text(equals + 1));
    }
    return json_pack("{s:s, s:i, s:s, s:o, s:o?, s:o, s:o}", "format", FORMAT, "version", VERSION,
                     "rls_version", rls_version, "command", words, "workload",
                     workload ? rls_json_new_text(workload) : NULL, "metadata", columns, "machine",
                     rls_json_new_text(g_get_host_name()));
}

void rls_record_set_window(json_t *self, gint64 delay_ns, gint64 duration_ns)
{
    json_object_set_new(self, "window",
                        json_pack("{s:I, s:o?}", "delay_ns", (json_int_t)delay_ns, "duration_ns",
                                  duration_ns ? json_integer(duration_ns) : NULL));
}

void rls_record_begin(json_t *self, const char *mode, const char *config, int repetition)
{
    json_object_update_new(self, json_pack("{s:s, s:s, s:i, s:s, s:I, s:n, s:n, s:n}", "mode", mode, "config",
                                           config, "repetition", repetition, "status", "running", "start_ns",
                                           (json_int_t)rls_clock_read(CLOCK_REALTIME), "wall_ns",
                                           "exit_status", "signal"));
}

void rls_record_end(json_t *self, const RlsOutcome *outcome, gboolean interrupted)
{
    const char *status = interrupted            ? "interrupted"
                         : outcome->exit_status ? "failed"
                         : outcome->wall_ns     ? "ok"
                                                : "ended before the window";
    json_object_update_new(self, json_pack("{s:s, s:I, s:I, s:i, s:o?}", "status", status, "start_ns",
                                           (json_int_t)outcome->start_ns, "wall_ns",
                                           (json_int_t)outcome->wall_ns, "exit_status", outcome->exit_status,
                                           "signal", outcome->signal ? json_integer(outcome->signal) : NULL));
}

void rls_record_end_window(json_t *self, gint64 start_ns, gint64 end_ns)
{
    rls_record_end(self, &(RlsOutcome){start_ns, end_ns - start_ns}, FALSE);
    json_object_set_new(self, "exit_status", json_null());
}

void rls_record_save(const json_t *self, const char *folder)
{
    g_autoptr(GError) error = NULL;
    if (!rls_json_save(self, folder, FILE_NAME, &error))
        rls_warn("%s", error->message);
}

static gboolean has_text(const json_t *self, const char *key, const char *text)
{
    return g_strcmp0(json_string_value(json_object_get(self, key)), text) == 0;
}

json_t *rls_record_load(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, FILE_NAME, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    json_error_t fault;
    g_autoptr(json_t) self = json_load_file(path, 0, &fault);
    if (!self)
        rls_fail(error, "%s: line %d: %s; remove its folder, or choose another with -o", path, fault.line,
                 fault.text);
    else if (!has_text(self, "format", FORMAT))
        return NULL;
    else if (json_integer_value(json_object_get(self, "version")) > VERSION)
        rls_fail(error, "%s: was written by a newer rls; upgrade, or choose another folder with -o", path);
    else
        return g_steal_pointer(&self);
    return NULL;
}

gboolean rls_record_is_ok(const json_t *self)
{
    return has_text(self, "status", "ok");
}

gboolean rls_record_has_failed(const json_t *self)
{
    return has_text(self, "status", "failed");
}

int rls_record_get_exit_status(const json_t *self)
{
    return (int)json_integer_value(json_object_get(self, "exit_status"));
}

static json_t *new_lasting_command(const json_t *record)
{
    const json_t *command = json_object_get(record, "command");
    json_t *kept = json_array();
    for (gsize i = 0; i < json_array_size(command); i++) {
        const char *word = json_string_value(json_array_get(command, i));
        if (word && rls_is_rendezvous_option(word))
            i += !strchr(word, '=');
        else
            json_array_append(kept, json_array_get(command, i));
    }
    return kept;
}

/* Tasks may have commands of their own, and any task may be the one to compare. */
static gboolean shares_command(const json_t *self, const json_t *other)
{
    g_autoptr(json_t) ours = new_lasting_command(self);
    const json_t *tasks = json_object_get(other, "tasks");
    for (gsize i = 0; other; other = json_array_get(tasks, i++)) {
        g_autoptr(json_t) theirs = new_lasting_command(other);
        if (json_equal(ours, theirs))
            return TRUE;
    }
    return FALSE;
}

const char *rls_record_find_difference(const json_t *self, const json_t *other)
{
    static const char *const keys[] = {"workload", "metadata", "window"};
    if (!shares_command(self, other))
        return "command";
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *ours = json_object_get(self, keys[i]), *theirs = json_object_get(other, keys[i]);
        if (ours != theirs && !json_equal(ours, theirs))
            return keys[i];
    }
    return NULL;
}
