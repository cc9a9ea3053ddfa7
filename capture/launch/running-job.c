#include "capture/launch/running-job.h"

#include "capture/attach/attach.h"
#include "capture/channel/clock.h"
#include "capture/cluster/problems.h"
#include "capture/launch/final-report.h"
#include "capture/launch/folder.h"

static GStrv read_command(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid), *text = NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, NULL) || !size)
        g_strv_builder_add(words, "python");
    for (gsize at = 0; at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(words, text + at);
    return g_strv_builder_end(words);
}

/* Ctrl-C is the usual way to end the recording, so the run is whole all the same. */
static gboolean record_run(const RlsPlan *plan, json_t *record, const char *folder, GError **error)
{
    sigset_t stopping, before;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    sigprocmask(SIG_BLOCK, &stopping, &before);
    if (!plan->quiet)
        rls_note("recording process %d; Ctrl-C ends the recording, and the job runs on", plan->pid);
    rls_record_begin(record, plan->configs[0]->mode, plan->configs[0]->name, 1);
    rls_record_save(record, folder);
    gint64 start_ns = rls_clock_read(CLOCK_REALTIME);
    gboolean is_whole = rls_attach_record(
        &(RlsAttachPlan){plan->pid, folder, plan->duration_ns, &stopping, !plan->no_utilization}, error);
    rls_record_end_window(record, start_ns, rls_clock_read(CLOCK_REALTIME));
    json_object_set_new(record, "problems", rls_problems_gather(folder));
    rls_record_save(record, folder);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return is_whole;
}

RlsExit rls_running_job_record(const RlsPlan *plan, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!rls_attach_check(plan->pid, &error))
        return rls_complain(error);
    g_auto(GStrv) command = read_command(plan->pid), names = rls_plan_name_runs(plan);
    g_autoptr(json_t) record = rls_record_new(command, plan->workload, plan->metadata);
    g_autofree char *root = plan->output ? g_strdup(plan->output) : rls_folder_make_fresh(command, &error);
    g_auto(RlsFolderLock) lock = -1;
    if (!root || !rls_folder_lock(root, &lock, &error) ||
        !rls_folder_prepare(root, names, plan->replace ? RLS_EARLIER_REPLACE : RLS_EARLIER_REFUSE, record,
                            &error))
        return rls_complain(error);
    rls_final_report_remove(root);
    g_usleep(plan->delay_ns / 1000);
    g_autofree char *relative = g_build_filename(root, *names, NULL),
                    *folder = g_canonicalize_filename(relative, NULL);
    if (!record_run(plan, record, folder, &error))
        return rls_complain(error);
    if (!plan->quiet) {
        g_autoptr(RlsJobRunner) runner = rls_job_runner_new(argv);
        rls_final_report_make(runner, root);
    }
    return RLS_EXIT_OK;
}
