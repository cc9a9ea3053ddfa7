/* SageMaker Debugger's system metrics: a JSON object on each line. */
#include <string.h>

#include "plot_index/model/times.h"
#include "plot_index/readers/json-document.h"

enum {
    SIZE_LIMIT = 256 << 20,
    MAX_LINE_BYTES = 65536
};

/* "gpu1" is "GPU 1". NULL for a metric that is no percentage. */
static const char *name_device(RlsSummary *summary, const char *name, const char *dimension)
{
    gboolean memory = g_strcmp0(dimension, "GPUMemoryUtilization") == 0;
    if (g_str_equal(name, "MemoryUsedPercent"))
        return "Memory";
    if (!memory && g_strcmp0(dimension, "GPUUtilization") != 0 && g_strcmp0(dimension, "CPUUtilization") != 0)
        return NULL;
    return rls_summary_printf(summary, "%.3s %.40s%s", dimension, name + strcspn(name, "0123456789"),
                              memory ? " memory" : "");
}

/* Returns what is wrong with the line, or NULL. */
static const char *take_line(const char *line, gsize size, RlsPart *part, RlsSummary *summary)
{
    if (size > MAX_LINE_BYTES)
        return "a line is over 64 KiB long; dropped";
    g_autoptr(json_t) sample = rls_json_parse(line, size, NULL);
    const char *name = rls_json_get_text(sample, "Name");
    const json_t *value = json_object_get(sample, "Value");
    /* To the microsecond, which is what a double holds of an epoch time. */
    gint64 time_us = rls_json_scale(json_object_get(sample, "Timestamp"), 1000000);
    if (!name || !json_is_number(value) || time_us < 0 || time_us > RLS_TIME_LIMIT / 1000)
        return "a line is cut off, or lacks its Name, Value or Timestamp; dropped";
    const char *device = name_device(summary, name, rls_json_get_text(sample, "Dimension"));
    if (device)
        rls_part_add_utilization(part, rls_summary_text(summary, rls_json_get_text(sample, "NodeId")), device,
                                 time_us * 1000, json_number_value(value));
    else
        rls_summary_add_problem(summary, part->path, NULL, "unknown-metric", 1,
                                "metrics that are no percentage, such as '%.80s', are not kept", name);
    return NULL;
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    const char *path = unit->paths[0];
    g_autoptr(GBytes) bytes = rls_source_load(path, SIZE_LIMIT, error);
    if (!bytes)
        return FALSE;
    RlsPart *part =
        rls_summary_add_part(unit->summary, path, "sagemaker-system", RLS_GRADE_TIMELESS,
                             strstr(path, "/system/incremental/") ? RLS_GROUP_FOLDER : RLS_GROUP_FILE);
    RLS_PART_ADD(part, RLS_ROWS_ARTIFACTS, RlsArtifact, .path = part->path);
    const char *line = g_bytes_get_data(bytes, NULL), *end = line + g_bytes_get_size(bytes);
    if (line < end && g_str_has_prefix(line, RLS_BYTE_ORDER_MARK))
        line += strlen(RLS_BYTE_ORDER_MARK);
    for (gint64 number = 1; line < end; number++) {
        const char *stop = memchr(line, '\n', end - line);
        stop = stop ? stop : end;
        gboolean blank = line + strspn(line, " \t\r") >= stop;
        const char *fault = blank ? NULL : take_line(line, stop - line, part, unit->summary);
        g_autofree char *place = fault ? g_strdup_printf("line %" G_GINT64_FORMAT, number) : NULL;
        if (fault)
            rls_summary_add_problem(unit->summary, path, place, "bad-sample", 1, "%s", fault);
        line = stop + 1;
    }
    return TRUE;
}

static gboolean recognise(const RlsHead *head)
{
    return rls_head_has_key(head, "Dimension") && rls_head_has_key(head, "NodeId") &&
           rls_head_has_key(head, "Value");
}

const RlsReader rls_sagemaker_system_reader = {"sagemaker-system", recognise, NULL, read_unit};
