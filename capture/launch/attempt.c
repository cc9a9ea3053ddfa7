#include "capture/launch/attempt.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/cluster/host-clocks.h"
#include "capture/cluster/remote-launch.h"
#include "capture/launch/final-report.h"
#include "capture/launch/job-env.h"
#include "capture/launch/sampler.h"
#include "capture/launch/task-reports.h"
#include "capture/recorder/clock.h"
#include "capture/recorder/environment.h"

typedef struct {
    const RlsSeries *series;
    RlsAttempt *attempt;
    json_t *record;
    RlsSetting setting;
} Work;

static void work_clear(Work *self)
{
    json_decref(self->record);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Work, work_clear)

static RlsDuty duty(const Work *self, const char *name)
{
    return (RlsDuty){name, self->attempt->number};
}

static void save(const Work *self)
{
    json_object_set_new(self->record, "clocks", rls_hosts_describe_clocks(self->attempt->folder));
    rls_record_save(self->record, self->attempt->folder);
}

/* Gives the time from which the team counts its window, or 0 if the run cannot begin. */
static gint64 open_run(const Work *self)
{
    RlsTeam *team = self->series->team;
    if (!rls_team_claim(team, duty(self, "open"))) {
        g_autoptr(json_t) notice = rls_team_await(team, duty(self, "open"));
        return json_integer_value(json_object_get(notice, "start_ns"));
    }
    rls_closing_withdraw(self->series->root);
    rls_record_save(self->record, self->attempt->folder);
    if (self->setting.reach != RLS_REACH_HOST)
        rls_hosts_set_reference(self->attempt->folder);
    gint64 start_ns = rls_clock_read(CLOCK_REALTIME);
    g_autoptr(json_t) notice = json_pack("{s:I}", "start_ns", (json_int_t)start_ns);
    rls_team_post(team, duty(self, "open"), notice);
    return start_ns;
}

static RlsJob start_job(const Work *self)
{
    const RlsPlan *plan = self->series->plan;
    g_auto(GStrv) environment = rls_setting_new_environment(&self->setting, plan, self->attempt->config);
    g_auto(GStrv) command = rls_spread_new_command(plan->command, environment);
    RlsJob job = rls_jobs_start(self->series->jobs, command, environment);
    job.outcome.start_ns += self->setting.shift_ns;
    if (self->series->team && job.pid > 0)
        rls_hosts_add_process(self->attempt->folder, job.pid);
    return job;
}

static pid_t start_sampler(const Work *self, pid_t job)
{
    if (!self->attempt->config->samples_utilization || self->series->plan->no_utilization)
        return 0;
    g_autofree char *program = rls_setting_find_command("rls-util-sampler");
    const char *shared = self->setting.reach == RLS_REACH_HOST ? NULL : RLS_SHARED_FLAG;
    return rls_sampler_start(
        (const char *[]){program, "--rlscope-directory", self->attempt->folder, shared, NULL}, job);
}

/* Until that time of the run's clock. */
static gboolean await_job(const Work *self, RlsJob *job, gint64 until_ns)
{
    return rls_jobs_wait(self->series->jobs, job,
                         until_ns == RLS_NEVER ? RLS_NEVER : until_ns - self->setting.shift_ns);
}

/* Returns whether the command ended before the window did. */
static gboolean follow_window(const Work *self, RlsJob *job)
{
    if (self->series->plan->delay_ns && await_job(self, job, self->setting.window.start_ns))
        return TRUE;
    pid_t sampler = start_sampler(self, job->pid);
    gboolean ended = await_job(self, job, self->setting.window.end_ns);
    if (self->series->team && ended && !job->outcome.exit_status)
        rls_sampler_release(sampler);
    else
        rls_sampler_stop(sampler);
    return ended;
}

static void mark_end(const Work *self)
{
    RlsOutcome inside = self->attempt->outcome;
    gint64 before_ns = self->series->plan->delay_ns
                           ? CLAMP(self->setting.window.start_ns - inside.start_ns, 0, inside.wall_ns)
                           : 0;
    inside.start_ns += before_ns;
    inside.wall_ns -= before_ns;
    rls_record_end(self->record, &inside, rls_jobs_get_interruption(self->series->jobs));
}

/* Keeps a failed attempt as a run of another config. */
static gboolean set_aside(const Work *self)
{
    const RlsAttempt *attempt = self->attempt;
    for (guint number = 1;; number++) {
        g_autofree char *config = g_strdup_printf("%s_failed_%u", attempt->config->name, number);
        g_autofree char *name = rls_config_name_run(&(RlsConfig){config}, attempt->repetition);
        g_autofree char *path = g_build_filename(self->series->root, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        if (rename(attempt->folder, path) != 0)
            return FALSE;
        if (!self->series->plan->quiet)
            rls_warn("%s: the command failed with status %d; trying again", path,
                     rls_record_get_exit_status(self->record));
        return TRUE;
    }
}

/* Saves the final record, and decides what follows. */
static void close_run(const Work *self)
{
    RlsAttempt *attempt = self->attempt;
    save(self);
    if (!self->series->plan->quiet)
        rls_tasks_tell(self->record, attempt->folder);
    attempt->speaks = TRUE;
    attempt->succeeded = rls_record_is_ok(self->record);
    attempt->repeats = attempt->may_retry && rls_record_has_failed(self->record) &&
                       !rls_tasks_run_on(self->record) && !rls_jobs_get_interruption(self->series->jobs) &&
                       set_aside(self);
}

static void close_for_team(const Work *self)
{
    RlsTeam *team = self->series->team;
    g_autoptr(json_t) reports = rls_team_gather(team, self->attempt->number), verdict = NULL;
    if (reports) {
        g_autoptr(json_t) failure = rls_team_read(team, duty(self, "fail"));
        rls_tasks_fold(self->record, reports, failure, rls_team_get_seat(team)->least);
        close_run(self);
        verdict =
            json_pack("{s:b, s:b}", "succeeded", self->attempt->succeeded, "repeats", self->attempt->repeats);
    }
    rls_team_post(team, duty(self, "close"), verdict);
}

/* A task that has failed must exit at once, as that is what makes the launcher end the tasks that wait for
 * it. So it marks the run as failed first, in case none of them lives to close it. */
static void settle_in_team(const Work *self)
{
    RlsTeam *team = self->series->team;
    RlsAttempt *attempt = self->attempt;
    g_autoptr(json_t) report = rls_tasks_new_report(self->record, rls_team_get_seat(team)->number);
    gboolean interrupted = !attempt->recorded && rls_jobs_get_interruption(self->series->jobs);
    gboolean failed = interrupted || rls_record_has_failed(self->record);
    attempt->blamed = failed && rls_team_claim(team, duty(self, "fail"));
    if (attempt->blamed) {
        json_object_set(self->record, "failed_task", json_object_get(report, "task"));
        save(self);
        rls_team_post(team, duty(self, "fail"), report);
    }
    gboolean is_last_out = rls_team_report(team, attempt->number, report);
    gboolean stays = !interrupted && (!failed || attempt->may_retry);
    if ((stays || is_last_out) && rls_team_claim(team, duty(self, "close"))) {
        close_for_team(self);
    } else if (stays && (!attempt->is_last || attempt->may_retry)) {
        g_autoptr(json_t) verdict = rls_team_await(team, duty(self, "close"));
        json_unpack(verdict, "{s:b, s:b}", "succeeded", &attempt->succeeded, "repeats", &attempt->repeats);
    }
}

/* A child does it, as this process must go on passing signals to the job. */
static pid_t conclude_meanwhile(const Work *self)
{
    pid_t pid = rls_jobs_fork(self->series->jobs);
    if (pid != 0)
        return pid;
    rls_window_await_traces(self->attempt->folder);
    self->attempt->may_retry = FALSE;
    if (self->series->team)
        settle_in_team(self);
    if (self->attempt->speaks)
        rls_series_conclude(self->series, self->attempt->succeeded);
    _exit(0);
}

static void outlive_window(const Work *self, RlsJob *job)
{
    const RlsSeries *series = self->series;
    RlsAttempt *attempt = self->attempt;
    rls_record_end_window(self->record, self->setting.window.start_ns, self->setting.window.end_ns);
    attempt->recorded = TRUE;
    if (!series->team)
        close_run(self);
    if (!series->plan->quiet && rls_team_claim(series->team, duty(self, "tell")))
        rls_note("the window has closed; the command runs on");
    pid_t reporter = attempt->is_last ? conclude_meanwhile(self) : -1;
    attempt->outcome = rls_jobs_finish(series->jobs, job);
    attempt->concluded = reporter > 0 && waitpid(reporter, NULL, 0) > 0;
    if (series->team && !attempt->concluded)
        settle_in_team(self);
}

void rls_attempt_run(RlsAttempt *self, const RlsSeries *series)
{
    const RlsPlan *plan = series->plan;
    RlsReach reach = series->team                            ? RLS_REACH_TEAM
                     : rls_spread_is_possible(plan->command) ? RLS_REACH_SPREAD
                                                             : RLS_REACH_HOST;
    g_auto(Work) work = {series, self, json_deep_copy(series->record), {self->folder, .reach = reach}};
    rls_record_begin(work.record, self->config->mode, self->config->name, self->repetition);
    gint64 start_ns = open_run(&work);
    if (!start_ns) {
        self->outcome = rls_series_give_up(series->jobs, self->folder);
        return;
    }
    start_ns += plan->delay_ns;
    work.setting.window = (RlsWindow){start_ns, plan->duration_ns ? start_ns + plan->duration_ns : RLS_NEVER};
    work.setting.shift_ns = series->team ? rls_hosts_align(self->folder) : 0;
    RlsJob job = start_job(&work);
    self->blamed = !series->team;
    if (!follow_window(&work, &job)) {
        outlive_window(&work, &job);
        return;
    }
    self->outcome = rls_jobs_finish(series->jobs, &job);
    mark_end(&work);
    self->recorded = rls_record_is_ok(work.record);
    if (series->team)
        settle_in_team(&work);
    else
        close_run(&work);
}
