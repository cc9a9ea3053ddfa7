#include "capture/launch/attempt.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/channel/clock.h"
#include "capture/channel/environment.h"
#include "capture/cluster/host-clocks.h"
#include "capture/cluster/problems.h"
#include "capture/cluster/remote-launch.h"
#include "capture/launch/collector.h"
#include "capture/launch/final-report.h"
#include "capture/launch/job-env.h"
#include "capture/launch/task-reports.h"

typedef struct {
    const RlsRunSeries *series;
    RlsAttempt *attempt;
    json_t *record;
    RlsJobEnv env;
    RlsCollectorLink collector;
} AttemptState;

static void attempt_state_clear(AttemptState *self)
{
    json_decref(self->record);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AttemptState, attempt_state_clear)

static RlsSharedAction action(const AttemptState *self, const char *name)
{
    return (RlsSharedAction){name, self->attempt->number};
}

static void save(const AttemptState *self)
{
    json_object_set_new(self->record, "clocks", rls_host_clocks_describe(self->attempt->folder));
    json_object_set_new(self->record, "problems", rls_problems_gather(self->attempt->folder));
    rls_record_save(self->record, self->attempt->folder);
}

/* Gives the time from which all ranks count the window, or 0 if the run cannot begin. */
static gint64 open_run(const AttemptState *self)
{
    RlsRendezvous *rendezvous = self->series->rendezvous;
    if (!rls_rendezvous_claim(rendezvous, action(self, "open")) && !rls_rendezvous_cannot_write(rendezvous)) {
        g_autoptr(json_t) message = rls_rendezvous_await(rendezvous, action(self, "open"));
        return json_integer_value(json_object_get(message, "start_ns"));
    }
    rls_final_report_remove(self->series->root);
    rls_record_save(self->record, self->attempt->folder);
    if (self->env.scope != RLS_SCOPE_HOST)
        rls_host_clocks_set_reference(self->attempt->folder);
    gint64 start_ns = rls_clock_read(CLOCK_REALTIME);
    g_autoptr(json_t) message = json_pack("{s:I}", "start_ns", (json_int_t)start_ns);
    rls_rendezvous_post(rendezvous, action(self, "open"), message);
    return start_ns;
}

static RlsJobProcess start_job(AttemptState *self)
{
    const RlsPlan *plan = self->series->plan;
    g_auto(GStrv) environment = rls_job_env_build(&self->env, plan, self->attempt->config);
    g_auto(GStrv) command = rls_remote_launch_new_command(plan->command, environment);
    self->collector = rls_collector_link_open(self->attempt->folder, environment);
    RlsJobProcess job = rls_job_runner_start(self->series->runner, command, environment);
    job.outcome.start_ns += self->env.shift_ns;
    rls_collector_link_follow(&self->collector, job.pid);
    return job;
}

/* Returns whether the command ended before the window did. Either way, the collector has then written it. */
static gboolean follow_window(AttemptState *self, RlsJobProcess *job)
{
    gint64 end_ns = self->env.window.end_ns;
    gboolean ended = rls_job_runner_wait(self->series->runner, job,
                                         end_ns == RLS_NEVER ? RLS_NEVER : end_ns - self->env.shift_ns);
    rls_collector_link_finish(&self->collector);
    return ended;
}

static void mark_end(const AttemptState *self)
{
    RlsOutcome inside = self->attempt->outcome;
    gint64 before_ns = self->series->plan->delay_ns
                           ? CLAMP(self->env.window.start_ns - inside.start_ns, 0, inside.wall_ns)
                           : 0;
    inside.start_ns += before_ns;
    inside.wall_ns -= before_ns;
    rls_record_end(self->record, &inside, rls_job_runner_get_interruption(self->series->runner));
}

/* Keeps a failed attempt as a run of another config. */
static gboolean set_aside(const AttemptState *self)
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
static void close_run(const AttemptState *self)
{
    RlsAttempt *attempt = self->attempt;
    save(self);
    if (!self->series->plan->quiet)
        rls_task_reports_print(self->record, attempt->folder);
    attempt->is_reporter = TRUE;
    attempt->succeeded = rls_record_is_ok(self->record);
    attempt->repeats = attempt->may_retry && rls_record_has_failed(self->record) &&
                       !rls_task_reports_has_running(self->record) &&
                       !rls_job_runner_get_interruption(self->series->runner) && set_aside(self);
}

static void close_for_all_ranks(const AttemptState *self)
{
    RlsRendezvous *rendezvous = self->series->rendezvous;
    g_autoptr(json_t) reports = rls_rendezvous_gather(rendezvous, self->attempt->number), result = NULL;
    if (reports) {
        g_autoptr(json_t) failure = rls_rendezvous_read(rendezvous, action(self, "fail"));
        rls_task_reports_merge(self->record, reports, failure, rls_rendezvous_get_rank(rendezvous)->min_size);
        close_run(self);
        result =
            json_pack("{s:b, s:b}", "succeeded", self->attempt->succeeded, "repeats", self->attempt->repeats);
    }
    rls_rendezvous_post(rendezvous, action(self, "close"), result);
}

/* A task that has failed must exit at once, as that is what makes the launcher end the tasks that wait for
 * it. So it marks the run as failed first, in case none of them lives to close it. */
static void finish_with_other_ranks(const AttemptState *self)
{
    RlsRendezvous *rendezvous = self->series->rendezvous;
    RlsAttempt *attempt = self->attempt;
    g_autoptr(json_t) report = rls_task_report_new(self->record, rls_rendezvous_get_rank(rendezvous)->number);
    gboolean interrupted = !attempt->recorded && rls_job_runner_get_interruption(self->series->runner);
    gboolean failed = interrupted || rls_record_has_failed(self->record);
    attempt->failed_first = failed && rls_rendezvous_claim(rendezvous, action(self, "fail"));
    if (attempt->failed_first) {
        json_object_set(self->record, "failed_task", json_object_get(report, "task"));
        save(self);
        rls_rendezvous_post(rendezvous, action(self, "fail"), report);
    }
    gboolean is_last_to_report = rls_rendezvous_report(rendezvous, attempt->number, report);
    gboolean may_wait = !interrupted && (!failed || attempt->may_retry);
    if ((may_wait || is_last_to_report) && rls_rendezvous_claim(rendezvous, action(self, "close"))) {
        close_for_all_ranks(self);
    } else if (may_wait && (!attempt->is_last || attempt->may_retry)) {
        g_autoptr(json_t) result = rls_rendezvous_await(rendezvous, action(self, "close"));
        json_unpack(result, "{s:b, s:b}", "succeeded", &attempt->succeeded, "repeats", &attempt->repeats);
    }
}

/* A child does it, as this process must go on passing signals to the job. */
static pid_t conclude_in_child(const AttemptState *self)
{
    pid_t pid = rls_job_runner_fork(self->series->runner);
    if (pid != 0)
        return pid;
    rls_run_window_await_traces(self->attempt->folder);
    self->attempt->may_retry = FALSE;
    if (self->series->rendezvous)
        finish_with_other_ranks(self);
    if (self->attempt->is_reporter)
        rls_run_series_conclude(self->series, self->attempt->succeeded);
    _exit(0);
}

static void continue_after_window(const AttemptState *self, RlsJobProcess *job)
{
    const RlsRunSeries *series = self->series;
    RlsAttempt *attempt = self->attempt;
    rls_record_end_window(self->record, self->env.window.start_ns, self->env.window.end_ns);
    attempt->recorded = TRUE;
    if (!series->rendezvous)
        close_run(self);
    if (!series->plan->quiet && rls_rendezvous_claim(series->rendezvous, action(self, "tell")))
        rls_note("the window has closed; the command runs on");
    pid_t reporter = attempt->is_last ? conclude_in_child(self) : -1;
    attempt->outcome = rls_job_runner_finish(series->runner, job);
    attempt->concluded = reporter > 0 && waitpid(reporter, NULL, 0) > 0;
    if (series->rendezvous && !attempt->concluded)
        finish_with_other_ranks(self);
}

void rls_attempt_run(RlsAttempt *self, const RlsRunSeries *series)
{
    const RlsPlan *plan = series->plan;
    RlsJobScope scope = series->rendezvous                             ? RLS_SCOPE_RENDEZVOUS
                        : rls_remote_launch_is_possible(plan->command) ? RLS_SCOPE_REMOTE
                                                                       : RLS_SCOPE_HOST;
    g_auto(AttemptState) state = {
        series, self, json_deep_copy(series->record), {self->folder, .scope = scope}};
    rls_record_begin(state.record, self->config->mode, self->config->name, self->repetition);
    gint64 start_ns = open_run(&state);
    if (!start_ns) {
        self->outcome = rls_run_series_give_up(series->runner, self->folder);
        return;
    }
    state.env.job = start_ns;
    start_ns += plan->delay_ns;
    state.env.window = (RlsRunWindow){start_ns, plan->duration_ns ? start_ns + plan->duration_ns : RLS_NEVER};
    state.env.shift_ns = series->rendezvous ? rls_host_clocks_align(self->folder) : 0;
    RlsJobProcess job = start_job(&state);
    self->failed_first = !series->rendezvous;
    if (!follow_window(&state, &job)) {
        continue_after_window(&state, &job);
        return;
    }
    self->outcome = rls_job_runner_finish(series->runner, &job);
    mark_end(&state);
    self->recorded = rls_record_is_ok(state.record);
    if (series->rendezvous)
        finish_with_other_ranks(&state);
    else
        close_run(&state);
}
