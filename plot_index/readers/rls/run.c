/* run.json, in which rls-prof says how a run ended and how long it took. That time stands for the run only if
 * the command left no trace. */
#include <math.h>

#include "common/format.h"
#include "plot_index/model/times.h"
#include "plot_index/readers/json-document.h"

#define FORMAT "rls-run"
#define VERSION 1
#define MAX_COST_NS 1e12
#define NOTABLE_SHIFT_NS 1e7 /* a smaller one is common under NTP, and no cause for a warning */

static gboolean recognise(const RlsHead *head)
{
    return rls_head_has_key(head, "rls_version") && rls_head_has_key(head, "format") &&
           g_strstr_len(head->data, (gssize)head->size, "\"" FORMAT "\"");
}

static gint64 get_number(const json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    json_int_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    return number >= 0 && number <= RLS_TIME_LIMIT ? number : RLS_UNKNOWN;
}

static const char *describe_status(const json_t *record, const char *status, RlsSummary *summary)
{
    gint64 signal_number = get_number(record, "signal"), exit_status = get_number(record, "exit_status");
    if (g_str_equal(status, "running"))
        return "unfinished";
    if (g_str_equal(status, "failed") && signal_number != RLS_UNKNOWN)
        return rls_summary_printf(summary, "failed: signal %" G_GINT64_FORMAT, signal_number);
    if (g_str_equal(status, "failed") && exit_status != RLS_UNKNOWN)
        return rls_summary_printf(summary, "failed: status %" G_GINT64_FORMAT, exit_status);
    return rls_summary_text(summary, status);
}

static gboolean add_costs(json_t *costs, RlsPart *part, RlsSummary *summary, GError **error)
{
    const char *kind;
    json_t *cost;
    json_object_foreach(costs, kind, cost)
    {
        double ns = json_number_value(cost);
        if (!json_is_number(cost) || ns < 0 || ns > MAX_COST_NS)
            return rls_fail(error, "%s: \"costs_ns\" of \"%s\" must be a number from 0 to %.0f", part->path,
                            kind, MAX_COST_NS);
        RLS_PART_ADD(part, RLS_ROWS_COSTS, RlsCost, rls_summary_text(summary, kind), ns);
    }
    return TRUE;
}

static const char *describe_failure(const json_t *record, RlsSummary *summary)
{
    if (g_str_equal(summary->status, "unfinished"))
        return "the run is still going, or its rls-prof was killed";
    gint64 task = get_number(record, "failed_task");
    return task == RLS_UNKNOWN
               ? rls_summary_printf(summary, "the run did not succeed (%s)", summary->status)
               : rls_summary_printf(summary, "the run did not succeed (%s), first in task %" G_GINT64_FORMAT,
                                    summary->status, task);
}

static void check_tasks(const json_t *record, const char *path, RlsSummary *summary)
{
    gint64 present = (gint64)json_array_size(json_object_get(record, "tasks"));
    gint64 expected = get_number(record, "expected_tasks");
    if (expected > present)
        rls_summary_add_problem(summary, path, NULL, "missing-tasks", expected - present,
                                "only %" G_GINT64_FORMAT " of the job's %" G_GINT64_FORMAT
                                " tasks recorded here; if that is meant, give rls-prof --alone",
                                present, expected);
}

static void check_clocks(const json_t *clocks, const char *path, RlsSummary *summary)
{
    const json_t *worst = NULL;
    double worst_ns = 0;
    gint64 shifted = 0;
    for (gsize i = 0; i < json_array_size(clocks); i++) {
        const json_t *clock = json_array_get(clocks, i);
        double shift_ns = json_number_value(json_object_get(clock, "shift_ns"));
        shifted += shift_ns != 0;
        if (fabs(shift_ns) > fabs(worst_ns)) {
            worst = clock;
            worst_ns = shift_ns;
        }
    }
    if (fabs(worst_ns) < NOTABLE_SHIFT_NS)
        return;
    g_autofree char *shift = rls_format_duration(fabs(worst_ns) / RLS_NS_PER_SECOND);
    g_autofree char *error =
        rls_format_duration(json_number_value(json_object_get(worst, "error_ns")) / RLS_NS_PER_SECOND);
    const char *machine = rls_json_get_text(worst, "machine");
    rls_summary_add_problem(
        summary, path, NULL, "clock-skew", shifted,
        "the hosts' clocks differed, most of all that of %s, which was %s %s; its times were "
        "corrected to within %s",
        machine ? machine : "one", shift, worst_ns < 0 ? "ahead" : "behind", error);
}

static void add_problems(const json_t *problems, const char *path, RlsSummary *summary)
{
    for (gsize i = 0; i < json_array_size(problems) && !summary->excess; i++) {
        const json_t *problem = json_array_get(problems, i);
        const char *kind = rls_json_get_text(problem, "kind"),
                   *message = rls_json_get_text(problem, "message");
        if (kind && message)
            rls_summary_add_problem(summary, path, NULL, kind, MAX(get_number(problem, "count"), 1), "%s",
                                    message);
    }
}

static gboolean read_record(const RlsUnit *unit, GError **error)
{
    const char *path = unit->paths[0];
    RlsSummary *summary = unit->summary;
    g_autoptr(json_t) record = rls_json_load_object(path, error);
    if (!record)
        return FALSE;
    if (g_strcmp0(rls_json_get_text(record, "format"), FORMAT) != 0) {
        g_set_error(error, RLS_ERROR, RLS_ERROR_EMPTY, "%s: is no run record", path);
        return FALSE;
    }
    gint64 version = get_number(record, "version");
    if (version > VERSION)
        return rls_fail(error,
                        "%s: is in version %" G_GINT64_FORMAT
                        " of the run record, and this rls reads up to version %d; "
                        "upgrade rls",
                        path, version, VERSION);
    const char *status = rls_json_get_text(record, "status"),
               *workload = rls_json_get_text(record, "workload");
    if (!status)
        return rls_fail(error, "%s: the run record has no \"status\", so it is damaged", path);

    summary->status = describe_status(record, status, summary);
    if (!g_str_equal(status, "ok"))
        rls_summary_add_problem(summary, path, NULL, "failed-run", 1,
                                "%s; it enters no mean, and rls-prof --resume repeats it",
                                describe_failure(record, summary));
    check_tasks(record, path, summary);
    add_problems(json_object_get(record, "problems"), path, summary);
    check_clocks(json_object_get(record, "clocks"), path, summary);
    rls_json_copy_metadata(json_object_get(record, "metadata"), summary);
    if (workload)
        rls_summary_set_metadata(summary, "workload", workload);

    gint64 start_ns = get_number(record, "start_ns"), wall_ns = get_number(record, "wall_ns");
    RlsPart *part =
        rls_summary_add_part(summary, path, FORMAT,
                             wall_ns == RLS_UNKNOWN ? RLS_GRADE_TIMELESS : RLS_GRADE_TOTAL, RLS_GROUP_FOLDER);
    part->machine = rls_summary_text(summary, rls_json_get_text(record, "machine"));
    part->process = RLS_MAIN_PROCESS;
    part->phase = RLS_TRAINING;
    part->start_ns = start_ns;
    part->wall_ns = wall_ns;
    if (!add_costs(json_object_get(record, "costs_ns"), part, summary, error))
        return FALSE;
    if (wall_ns == RLS_UNKNOWN)
        return TRUE;
    part->end_ns = start_ns == RLS_UNKNOWN ? RLS_UNKNOWN : start_ns + wall_ns;
    RLS_PART_ADD(part, RLS_ROWS_CELLS, RlsCell, RLS_NO_OPERATION, RLS_UNTRACED, RLS_UNKNOWN_RESOURCE, wall_ns,
                 RLS_UNKNOWN, RLS_UNKNOWN);
    return TRUE;
}

const RlsReader rls_run_reader = {FORMAT, recognise, NULL, read_record};
