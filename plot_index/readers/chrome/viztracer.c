/* The dialect of VizTracer, whose intervals are calls of Python and C functions. */
#include "plot_index/readers/chrome/chrome-private.h"
#include "plot_index/readers/foreign-frame.h"

static gboolean is_call(const RlsChrome *trace, guint label)
{
    return g_ascii_strcasecmp(g_array_index(trace->labels, RlsChromeLabel, label).cat, "fee") == 0;
}

static gboolean recognise(const RlsChrome *trace)
{
    return json_object_get(trace->header, "viztracer_metadata") ||
           (trace->labels->len > 0 && is_call(trace, 0));
}

/* A call of Python is named "function (file:line)", with the line at which the function starts. */
static RlsLabelFrame parse_frame(RlsSummary *summary, const char *name)
{
    g_autofree char *text = g_strdup(name);
    RlsStackFrame frame = rls_foreign_frame_parse(text);
    return (RlsLabelFrame){{RLS_CODE_PYTHON, rls_summary_text(summary, frame.function),
                            rls_summary_text(summary, frame.file), frame.line, frame.line,
                            .is_library = frame.is_library}};
}

static void interpret(RlsChrome *trace)
{
    rls_chrome_add_frames(trace);
    for (guint i = 0; i < trace->labels->len; i++) {
        RlsLabel *label = rls_timeline_get_label(trace->timeline, i);
        if (!is_call(trace, i))
            continue;
        gboolean has_path = strstr(label->name, " (") && g_str_has_suffix(label->name, ")");
        label->role = RLS_ROLE_ACTIVITY;
        label->flags = RLS_LABEL_FUNCTION;
        label->category = has_path ? RLS_PYTHON : rls_python_builtin_category(label->name);
        if (has_path)
            trace->frames[i] = parse_frame(trace->summary, label->name);
        else
            trace->frames[i].wait = rls_python_builtin_wait(label->name);
    }
    const json_t *metadata = json_object_get(trace->header, "viztracer_metadata");
    trace->base_ns = rls_json_scale(json_object_get(metadata, "baseTimeNanoseconds"), 1);
    if (json_is_true(json_object_get(metadata, "overflow")))
        rls_summary_add_problem(
            trace->summary, trace->path, NULL, "dropped-events", 1,
            "VizTracer's buffer overflowed, so early calls are missing; raise --tracer_entries");
    rls_chrome_add_process_parts(trace, "viztracer");
}

const RlsDialect rls_viztracer_dialect = {recognise, interpret};
