#include "capture/launch/final-report.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "capture/launch/folder.h"
#include "capture/launch/job-env.h"
#include "common/message.h"
#include "common/output.h"

#define SUMMARY_NAME "rls-summary.txt"
#define REPORT_NAME "rls-report.html"

static gboolean make_index(RlsJobRunner *runner, const char *root, const char *index)
{
    g_autofree char *indexer = rls_find_command("rls-index"), *messages = NULL;
    /* The summary lists the problems, so these messages matter only if there is none. */
    if (rls_job_runner_run_tool(runner, (const char *[]){indexer, "--index", index, "--", root, NULL},
                                STDERR_FILENO, &messages))
        return TRUE;
    fputs(messages, stderr);
    return !rls_job_runner_get_interruption(runner) && g_file_test(index, G_FILE_TEST_EXISTS);
}

static void report_from(RlsJobRunner *runner, const char *root, const char *index)
{
    g_autofree char *reporter = rls_find_command("rls-report"), *summary = NULL;
    const char *const summarise[] = {reporter, "--index", index, NULL};
    if (!rls_job_runner_run_tool(runner, summarise, STDOUT_FILENO, &summary))
        return;
    /* Made again for a terminal, to fit its width and have its colours. */
    if (isatty(STDERR_FILENO))
        rls_job_runner_run_tool(runner, summarise, -1, NULL);
    else
        fputs(summary, stderr);

    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_build_filename(root, SUMMARY_NAME, NULL);
    if (!rls_output_save(path, summary, strlen(summary), &error))
        rls_warn("%s", error->message);
    g_autofree char *page = g_build_filename(root, REPORT_NAME, NULL);
    if (!rls_job_runner_get_interruption(runner))
        rls_job_runner_run_tool(runner, (const char *[]){reporter, "--index", index, "--html", page, NULL},
                                -1, NULL);
}

void rls_final_report_make(RlsJobRunner *runner, const char *root)
{
    rls_note("recorded in %s", root);
    /* The traces are read once. An index left in root would be taken for more runs. */
    g_autoptr(GError) error = NULL;
    g_autofree char *scratch = g_dir_make_tmp("rls-prof-XXXXXX", &error);
    if (!scratch) {
        rls_warn("there is no summary: %s", error->message);
        return;
    }
    g_autofree char *index = g_build_filename(scratch, "index.db", NULL);
    if (make_index(runner, root, index))
        report_from(runner, root, index);
    rls_folder_remove(scratch, NULL);
}

void rls_final_report_remove(const char *root)
{
    g_autofree char *summary = g_build_filename(root, SUMMARY_NAME, NULL);
    g_autofree char *report = g_build_filename(root, REPORT_NAME, NULL);
    unlink(summary);
    unlink(report);
}
