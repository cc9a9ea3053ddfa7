#include "plot_index/readers/sagemaker/sagemaker.h"

#include "plot_index/scan/span.h"

static gboolean parse_stamp(const char *microseconds, gint64 *ns)
{
    return rls_span_to_fixed((RlsSpan){microseconds, strlen(microseconds)}, 3, ns) && *ns >= 0;
}

const char *rls_sagemaker_get_host(const char *node)
{
    gsize digits = strspn(node, "0123456789");
    return digits > 0 && node[digits] == '-' ? node + digits + 1 : NULL;
}

void rls_sagemaker_set_node(RlsPart *part, RlsSummary *summary, const char *tool, const char *node)
{
    const char *host = rls_sagemaker_get_host(node);
    part->machine = rls_summary_text(summary, host);
    part->process = rls_summary_printf(summary, "%s %.*s", tool, host ? (int)(host - 1 - node) : 200, node);
}

/* The start or the end of a range of steps. */
typedef struct {
    const char *mode, *point;
    gint64 step, ns;
} Bound;

/* "<mode>-<step>-<point>-<microseconds>", in which the step can be -1 or *. Cuts the text up. */
static gboolean parse_bound(char *text, Bound *bound)
{
    char *first = strchr(text, '-'), *last = strrchr(text, '-');
    if (first == last)
        return FALSE;
    *first = *last = '\0';
    char *middle = strrchr(first + 1, '-');
    if (!middle)
        return FALSE;
    *middle = '\0';
    *bound = (Bound){text, middle + 1, -1};
    g_ascii_string_to_signed(first + 1, 10, 0, G_MAXINT32, &bound->step, NULL);
    return parse_stamp(last + 1, &bound->ns);
}

static const char *name_range(RlsSummary *summary, const Bound *from, const Bound *to)
{
    if (g_str_equal(from->mode, "posthookclose"))
        return RLS_SHUTDOWN;
    if (from->step < 0 || g_str_equal(from->mode, "prestepzero"))
        return RLS_STARTUP;
    const char *stretch = g_str_equal(to->point, "forwardpassend")     ? " forward"
                          : g_str_equal(from->point, "forwardpassend") ? " backward"
                                                                       : "";
    return rls_summary_printf(summary, "%s%s%sstep %" G_GINT64_FORMAT "%s",
                              g_str_equal(from->point, "stepend") ? "after " : "", from->mode,
                              *from->mode ? " " : "", from->step, stretch);
}

void rls_sagemaker_place_profile(RlsPart *part, RlsSummary *summary)
{
    g_auto(GStrv) names = g_strsplit(part->path, "/", -1);
    guint depth = g_strv_length(names);
    if (depth < 4 || !g_str_has_prefix(names[depth - 1], "python_stats"))
        return;
    g_auto(GStrv) range = g_strsplit(names[depth - 2], "_", -1);
    guint count = g_strv_length(range);
    Bound from = {"", "", -1}, to = from;
    const char *node = names[depth - 3];
    if (count == 4 && parse_stamp(range[0], &from.ns) && parse_stamp(range[1], &to.ns)) {
        /* The early naming: "<start>_<end>_<node>_<step>". */
        node = range[2];
        g_ascii_string_to_signed(range[3], 10, 0, G_MAXINT32, &from.step, NULL);
    } else if (count != 2 || !parse_bound(range[0], &from) || !parse_bound(range[1], &to)) {
        return;
    }
    part->grouping = RLS_GROUP_FOLDER;
    part->phase = name_range(summary, &from, &to);
    rls_sagemaker_set_node(part, summary, "python", node);
    part->start_ns = from.ns;
    part->wall_ns = MAX(to.ns - from.ns, 0);
    gboolean whole_step =
        count == 4 || (g_str_equal(from.point, "stepstart") && g_str_equal(to.point, "stepend"));
    if (whole_step && from.step >= 0) {
        part->steps = 1;
        rls_part_add_row(part, RLS_ROWS_STEPS,
                         &RLS_MARKED_STEP(from.step, from.ns, part->wall_ns, RLS_UNKNOWN), sizeof(RlsStep));
    }
}

char *rls_sagemaker_dup_step_folder(const char *path)
{
    static const char marker[] = "/detailed_profiling/";
    const char *hour = g_strrstr(path, marker);
    const char *step = hour ? strchr(hour + strlen(marker), '/') : NULL;
    const char *end = step ? strchr(step + 1, '/') : NULL;
    return end ? g_strndup(path, end - path) : NULL;
}

char *rls_sagemaker_parse_metadata(const char *name, gint64 *start_ns)
{
    if (!g_str_has_suffix(name, ".metadata"))
        return NULL;
    g_autofree char *node = g_strndup(name, strlen(name) - strlen(".metadata"));
    for (guint i = 0; i < 2; i++) {
        char *stamp = strrchr(node, '_');
        if (!stamp || !parse_stamp(stamp + 1, start_ns))
            return NULL;
        *stamp = '\0';
    }
    return g_steal_pointer(&node);
}
