#include "capture/launch/calibration.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "capture/launch/job-env.h"
#include "common/cli.h"
#include "common/format.h"

#define FILE_NAME "calibration.json"
#define FORMAT "rls-calibration"
#define VERSION 1
#define COSTS "costs_ns"
#define MAX_COST_NS 1e12

static gboolean check(json_t *self, const char *path, GError **error)
{
    const char *format = "", *machine = NULL, *kind;
    int version = 0;
    json_t *costs = NULL, *cost;
    json_unpack(self, "{s?s, s?i, s?o, s?s}", "format", &format, "version", &version, COSTS, &costs,
                "machine", &machine);
    if (version > VERSION && g_str_equal(format, FORMAT))
        return rls_fail(error, "%s: was written by a newer rls; upgrade, or calibrate again", path);
    if (!g_str_equal(format, FORMAT) || json_object_size(costs) == 0)
        return rls_fail(error, "%s: is no calibration; rls-prof --calibrate makes one", path);
    json_object_foreach(costs, kind, cost)
    {
        if (!json_is_number(cost) || json_number_value(cost) < 0 || json_number_value(cost) > MAX_COST_NS)
            return rls_fail(error, "%s: the cost of \"%s\" must be a number from 0 to %.0f", path, kind,
                            MAX_COST_NS);
    }
    if (machine && !g_str_equal(machine, g_get_host_name()))
        rls_warn("%s: was measured on %s; the costs hold here only if the machines are alike", path, machine);
    return TRUE;
}

json_t *rls_calibration_load(const char *path, GError **error)
{
    g_autofree char *file =
        g_build_filename(path, g_file_test(path, G_FILE_TEST_IS_DIR) ? FILE_NAME : NULL, NULL);
    if (access(file, R_OK) != 0) {
        rls_fail(error, "%s: cannot read: %s; rls-prof --calibrate makes a calibration", file,
                 g_strerror(errno));
        return NULL;
    }
    json_error_t fault;
    g_autoptr(json_t) self = json_load_file(file, 0, &fault);
    if (!self)
        rls_fail(error, "%s: line %d: %s", file, fault.line, fault.text);
    return self && check(self, file, error) ? g_steal_pointer(&self) : NULL;
}

/* The table "calibration" as CSV. Only the runs that it rests on are read. */
static char *tabulate(RlsJobRunner *runner, const RlsPlan *plan, const char *root)
{
    g_autofree char *report = rls_find_command("rls-report");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, report, "--table", "calibration", "--", NULL);
    for (guint i = 0; i < plan->repetitions * plan->n_configs; i++) {
        const RlsConfig *config = plan->configs[i % plan->n_configs];
        if (!config->only && config != &rls_configs[RLS_CONFIG_OFF])
            continue;
        g_autofree char *name = rls_config_name_run(config, (int)(i / plan->n_configs) + 1);
        g_autofree char *folder = g_build_filename(root, name, NULL);
        g_strv_builder_add(words, folder);
    }
    g_auto(GStrv) command = g_strv_builder_end(words);
    char *table = NULL;
    rls_job_runner_run_tool(runner, (const char *const *)command, STDOUT_FILENO, &table);
    return table;
}

static void add_cost(json_t *costs, const GMatchInfo *row, gboolean quiet)
{
    enum {
        KIND = 1,
        EVENTS,
        COST,
        ERROR
    };
    g_auto(GStrv) fields = g_match_info_fetch_all(row);
    double cost = g_ascii_strtod(fields[COST], NULL);
    /* Taking noise for a cost would bend the cells that have the most events. */
    gboolean measurable = cost > 2 * g_ascii_strtod(fields[ERROR], NULL);
    json_object_set_new(costs, fields[KIND], json_real(measurable ? fmin(cost, MAX_COST_NS) : 0));
    g_autofree char *each = rls_format_duration(cost / RLS_NS_PER_SECOND);
    g_autofree char *events = rls_format_count(g_ascii_strtoll(fields[EVENTS], NULL, 10), "event");
    if (!quiet && measurable)
        rls_note("cost of %s: %s each, for %s", fields[KIND], each, events);
    else if (!quiet)
        rls_note("cost of %s: lost in the noise of the runs, and taken as 0", fields[KIND]);
}

json_t *rls_calibration_measure(RlsJobRunner *runner, const RlsPlan *plan, const char *root)
{
    g_autofree char *table = tabulate(runner, plan, root);
    /* A row's last five fields: only the workload, before them, is ever quoted. */
    g_autoptr(GRegex) pattern = g_regex_new(",(\\w+),[0-9]+,([0-9]+),([-+.e0-9]+),([-+.e0-9]*)$",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(json_t) costs = json_object();
    g_autoptr(GMatchInfo) row = NULL;
    for (g_regex_match(pattern, table, 0, &row); g_match_info_matches(row); g_match_info_next(row, NULL))
        add_cost(costs, row, plan->quiet);
    if (json_object_size(costs) == 0) {
        rls_warn("%s: the runs hold no operation and no call between layers, so nothing is corrected", root);
        return NULL;
    }
    g_autofree char *machine = g_utf8_make_valid(g_get_host_name(), -1);
    json_t *self =
        json_pack("{s:s, s:i, s:s, s:s, s:i, s:O}", "format", FORMAT, "version", VERSION, "rls_version",
                  rls_version, "machine", machine, "repetitions", plan->repetitions, COSTS, costs);
    g_autoptr(GError) error = NULL;
    if (!rls_json_save(self, root, FILE_NAME, &error))
        rls_warn("%s", error->message);
    return self;
}

void rls_calibration_apply(const json_t *self, const RlsPlan *plan, const char *root)
{
    for (int repetition = 1; repetition <= plan->repetitions; repetition++) {
        g_autofree char *name = rls_config_name_run(&rls_configs[RLS_CONFIG_TRACE], repetition);
        g_autofree char *folder = g_build_filename(root, name, NULL);
        g_autoptr(json_t) record = rls_record_load(folder, NULL);
        if (json_object_set(record, COSTS, json_object_get(self, COSTS)) == 0)
            rls_record_save(record, folder);
    }
}
