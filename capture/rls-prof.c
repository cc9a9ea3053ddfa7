/* rls-prof: runs a command once for each mode and repetition, and records every run. */
#include <stdio.h>
#include <string.h>

#include "capture/launch/calibration.h"
#include "capture/launch/folder.h"
#include "capture/launch/running-job.h"
#include "capture/launch/series.h"
#include "common/cli.h"

static int list_runs(const RlsPlan *plan)
{
    g_auto(GStrv) names = rls_plan_name_runs(plan);
    g_autoptr(GString) command = g_string_new(NULL);
    for (char **word = plan->command; *word; word++) {
        gboolean plain =
            g_regex_match_simple("^[-\\w./=:,]+$", *word, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
        g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(command, " %s", quoted);
    }
    for (char **name = names; *name; name++) {
        g_autofree char *folder = g_build_filename(plan->output ? plan->output : "", *name, NULL);
        g_autoptr(json_t) before = plan->resume ? rls_record_load(folder, NULL) : NULL;
        printf("%s:%s\n", folder, rls_record_is_ok(before) ? " already recorded" : command->str);
    }
    return rls_cli_finish(RLS_EXIT_OK);
}

/* Gives 0, or a shell's status after a message. */
static int check_program(const char *word)
{
    g_autofree char *program = g_find_program_in_path(word);
    if (program)
        return 0;
    gboolean exists = strchr(word, '/') && g_file_test(word, G_FILE_TEST_EXISTS);
    rls_note("error: %s: %s", word, exists ? "is not executable" : "command not found");
    return exists ? RLS_EXIT_CANNOT_RUN : RLS_EXIT_NOT_FOUND;
}

static RlsOutcome profile(const RlsPlan *plan, char **argv)
{
    /* Checked first, so that a mistyped command or calibration costs no earlier results. */
    int status = check_program(plan->command[0]);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) calibration =
        plan->calibration && !status ? rls_calibration_load(plan->calibration, &error) : NULL;
    if (error)
        status = rls_complain(error);
    if (plan->dry_run)
        return (RlsOutcome){.exit_status = status ? status : list_runs(plan)};

    /* A task that cannot start still joins the rendezvous, so that the others do not think the run whole. */
    g_autoptr(RlsJobRunner) runner = rls_job_runner_new(argv);
    RlsLauncherRank rank;
    g_autoptr(GError) fault = NULL;
    g_autoptr(RlsRendezvous) rendezvous =
        !plan->alone && rls_launcher_rank_find(&rank, plan->command, plan->output != NULL)
            ? rls_rendezvous_join(&rank, rls_folder_get_parent(plan->output),
                                  rls_run_series_get_wait_limit(plan, runner), &fault)
            : NULL;
    if (status || fault)
        return (RlsOutcome){.exit_status = status ? status : (int)rls_complain(fault)};
    g_autoptr(json_t) record = rls_record_new(plan->command, plan->workload, plan->metadata);
    if (plan->delay_ns || plan->duration_ns)
        rls_record_set_window(record, plan->delay_ns, plan->duration_ns);
    return rls_run_series_run(&(RlsRunSeries){plan, runner, rendezvous, record, calibration});
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_auto(RlsPlan) plan = {0};
    RlsExit status = rls_plan_parse(&plan, argv);
    if (status)
        return status;
    if (plan.pid)
        return rls_running_job_record(&plan, argv);
    RlsOutcome outcome = profile(&plan, argv);
    if (outcome.signal)
        rls_die_by(outcome.signal);
    return outcome.exit_status;
}
