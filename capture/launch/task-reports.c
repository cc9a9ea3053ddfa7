#include "capture/launch/task-reports.h"

#include "common/format.h"
#include "common/message.h"

static void copy_keys(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_set(to, *keys, json_object_get(from, *keys));
}

static gint64 get_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *rls_task_report_new(const json_t *record, int task)
{
    json_t *report = json_pack("{s:i}", "task", task);
    copy_keys(report, record,
              (const char *[]){"machine", "status", "exit_status", "signal", "start_ns", "wall_ns", "command",
                               NULL});
    return report;
}

static void merge_times(json_t *record, const json_t *reports)
{
    gint64 start_ns = G_MAXINT64, end_ns = 0;
    for (gsize i = 0; i < json_array_size(reports); i++) {
        const json_t *report = json_array_get(reports, i);
        if (!get_number(report, "wall_ns"))
            continue;
        start_ns = MIN(start_ns, get_number(report, "start_ns"));
        end_ns = MAX(end_ns, get_number(report, "start_ns") + get_number(report, "wall_ns"));
    }
    if (end_ns)
        json_object_update_new(record, json_pack("{s:I, s:I}", "start_ns", (json_int_t)start_ns, "wall_ns",
                                                 (json_int_t)(end_ns - start_ns)));
}

void rls_task_reports_merge(json_t *record, json_t *reports, const json_t *failure, int expected)
{
    const json_t *first = NULL, *lost = NULL, *succeeded = NULL;
    for (gsize i = 0; i < json_array_size(reports); i++) {
        json_t *report = json_array_get(reports, i);
        if (!json_object_get(report, "status")) {
            json_object_update_new(
                report, json_pack("{s:s, s:n, s:n}", "status", "lost a task", "exit_status", "signal"));
            lost = lost ? lost : report;
        } else if (!first) {
            first = report;
            copy_keys(record, report, (const char *[]){"machine", "command", NULL});
        }
        if (!succeeded && rls_record_is_ok(report))
            succeeded = report;
        if (json_equal(json_object_get(report, "command"), json_object_get(record, "command")))
            json_object_del(report, "command");
    }
    const json_t *failed = failure ? failure : lost;
    copy_keys(record,
              failed      ? failed
              : succeeded ? succeeded
                          : first,
              (const char *[]){"status", "exit_status", "signal", NULL});
    merge_times(record, reports);
    json_object_set(record, "failed_task", json_object_get(failed, "task"));
    json_object_set_new(record, "expected_tasks", json_integer(expected));
    json_object_set(record, "tasks", reports);
}

gboolean rls_task_reports_has_running(const json_t *record)
{
    const json_t *tasks = json_object_get(record, "tasks");
    for (gsize i = 0; i < json_array_size(tasks); i++) {
        const json_t *task = json_array_get(tasks, i);
        if (rls_record_is_ok(task) && json_is_null(json_object_get(task, "exit_status")))
            return TRUE;
    }
    return FALSE;
}

static void tell_clocks(const json_t *clocks)
{
    gint64 error_ns = 0;
    for (gsize i = 0; i < json_array_size(clocks); i++) {
        const json_t *error = json_object_get(json_array_get(clocks, i), "error_ns");
        if (!json_is_integer(error)) {
            rls_note("%zu hosts; this file system cannot compare their clocks, so each keeps its own",
                     json_array_size(clocks));
            return;
        }
        error_ns = MAX(error_ns, json_integer_value(error));
    }
    g_autofree char *error = rls_format_duration((double)error_ns / RLS_NS_PER_SECOND);
    rls_note("%zu hosts, with clocks aligned to within %s", json_array_size(clocks), error);
}

void rls_task_reports_print(const json_t *record, const char *folder)
{
    if (json_object_get(record, "clocks"))
        tell_clocks(json_object_get(record, "clocks"));
    if (json_object_get(record, "failed_task") && json_is_null(json_object_get(record, "exit_status")))
        rls_warn("%s: task %" G_GINT64_FORMAT " was killed, or could not start its command", folder,
                 get_number(record, "failed_task"));
}
