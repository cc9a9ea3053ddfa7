#include "report/top/status.h"

#include <math.h>
#include <string.h>

#include "common/format.h"

#define BOTH_NAMES_WIDTH 40
#define NOTABLE_AGE_US (5 * G_USEC_PER_SEC)

static char *format_ns(double ns)
{
    return rls_format_duration(fmax(ns, 0) / RLS_NS_PER_SECOND);
}

static const RlsWatchedHost *get_host(const RlsWatchedRun *run, guint index)
{
    return run->hosts->pdata[index];
}

static char *describe_age(const RlsWatchedRun *run)
{
    double ns = 0;
    for (guint i = 0; i < run->hosts->len; i++) {
        const Rls__Live__Host *state = get_host(run, i)->state;
        ns = state ? fmax(ns, (double)state->now_ns - (double)state->started_ns) : ns;
    }
    g_autofree char *age = format_ns(ns);
    if (!rls_watched_run_is_running(run))
        return g_strdup(run->hosts->len ? "stale" : "ended");
    return run->hosts->len > 1 ? g_strdup_printf("running for %s on %u hosts", age, run->hosts->len)
                               : g_strconcat("running for ", age, NULL);
}

static gboolean is_open(const RlsWatchedRun *run)
{
    return g_strcmp0(run->status, "running") == 0;
}

void rls_status_add_title(RlsScreen *screen, const RlsSnapshot *snapshot)
{
    const RlsWatchedRun *run = snapshot->run;
    g_autofree char *age = !run->hosts->len && is_open(run) ? g_strdup("not recording") : describe_age(run);
    int age_width = rls_screen_measure(age), room = screen->width - age_width - 2;
    int folder_width = rls_screen_measure(run->folder);
    int command_width = run->command ? rls_screen_measure(run->command) : 0;
    command_width = MIN(command_width, MAX(room - folder_width - 2, room / 2));
    command_width = room < BOTH_NAMES_WIDTH ? 0 : command_width;
    if (command_width > 0) {
        rls_screen_add_cell(screen, RLS_INK_STRONG, command_width, run->command);
        screen->column += 2;
    }
    if (room > screen->column)
        rls_screen_add_cell(screen, command_width ? RLS_INK_QUIET : RLS_INK_STRONG,
                            MIN(folder_width, room - screen->column), run->folder);
    screen->column = MAX(screen->width - age_width, screen->column);
    rls_screen_add(screen, RLS_INK_PLAIN, "%s", age);
    rls_screen_end_line(screen);
}

static char *describe_end(const RlsWatchedRun *run)
{
    if (run->has_window_closed)
        return g_strdup("The window has closed, so nothing more is recorded. The job may be running on");
    g_autofree char *time = format_ns((double)run->wall_ns);
    g_autofree char *after = run->wall_ns > 0 ? g_strconcat(" after ", time, NULL) : g_strdup("");
    if (run->signal > 0 && run->signal < NSIG)
        return g_strdup_printf("The job has ended%s, by signal %d (%s)", after, (int)run->signal,
                               strsignal((int)run->signal));
    if (run->exit_status > 0)
        return g_strdup_printf("The job has ended%s, and failed with status %" G_GINT64_FORMAT, after,
                               run->exit_status);
    if (run->status && !g_str_equal(run->status, "ok"))
        return g_strdup_printf("The job has ended%s: %.100s", after, run->status);
    return g_strdup_printf(run->status ? "The job has ended%s" : "The recording has ended%s", after);
}

static void add_end(RlsScreen *screen, const RlsWatchedRun *run)
{
    g_autofree char *end =
        is_open(run) ? g_strdup("Nothing is being recorded, and rls-prof has not noted the job's end: it is "
                                "just starting or ending, or it was killed")
                     : describe_end(run);
    gboolean is_well = !run->status || g_str_equal(run->status, "ok");
    rls_screen_add_paragraph(screen, is_well ? RLS_INK_STRONG : RLS_INK_BAD, "%s.", end);
    rls_screen_add_paragraph(screen, RLS_INK_PLAIN, "For its report, run: rls-report %s", run->folder);
}

static void add_stale_hosts(RlsScreen *screen, const RlsWatchedRun *run, RlsHostHealth health)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    gint64 age_us = G_MAXINT64;
    for (guint i = 0; i < run->hosts->len; i++) {
        if (get_host(run, i)->health == health) {
            g_ptr_array_add(names, get_host(run, i)->name);
            age_us = MIN(age_us, get_host(run, i)->age_us);
        }
    }
    if (!names->len)
        return;
    g_autofree char *list = rls_format_name_list(names), *age = format_ns((double)age_us * 1000);
    if (health == RLS_HOST_KILLED)
        rls_screen_add_paragraph(
            screen, RLS_INK_BAD,
            "Stale: the recording on %s was killed, most likely with the job. This is how it stood %s ago.",
            list, age);
    else
        rls_screen_add_paragraph(
            screen, RLS_INK_BAD,
            "Stale: nothing has come from %s for %s. The job was killed or suspended there, or "
            "cannot reach this folder.",
            list, age);
}

static void add_unasked_hosts(RlsScreen *screen, const RlsWatchedRun *run)
{
    gint64 age_us = 0;
    for (guint i = 0; i < run->hosts->len; i++)
        if (get_host(run, i)->health == RLS_HOST_RUNNING && !get_host(run, i)->can_be_asked)
            age_us = MAX(age_us, MAX(get_host(run, i)->age_us, 1));
    g_autofree char *age = format_ns((double)age_us * 1000);
    if (age_us)
        rls_screen_add_paragraph(screen, RLS_INK_WARNING,
                                 "You may not write to this run, so it is updated only every 30 s%s%s%s.",
                                 age_us > NOTABLE_AGE_US ? "; this is " : "",
                                 age_us > NOTABLE_AGE_US ? age : "", age_us > NOTABLE_AGE_US ? " old" : "");
}

/* Returns whether all are. */
static gboolean add_stopped(RlsScreen *screen, const RlsSnapshot *snapshot)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < snapshot->processes->len; i++)
        if (rls_snapshot_get_process(snapshot, i)->state->is_stopped)
            g_ptr_array_add(names, rls_snapshot_get_process(snapshot, i)->state->name);
    gboolean are_all = names->len == snapshot->processes->len;
    g_autofree char *list = are_all ? g_strdup("The job") : rls_format_name_list(names);
    if (names->len)
        rls_screen_add_paragraph(screen, RLS_INK_WARNING, "%s %s stopped, as by Ctrl-Z or a debugger.", list,
                                 are_all || names->len == 1 ? "is" : "are");
    return are_all;
}

static void add_pause(RlsScreen *screen, const RlsWatchedRun *run, const GPtrArray *groups)
{
    const RlsProcessGroup *driver = groups->pdata[0];
    double seconds = NAN;
    gboolean is_hung = FALSE, has_stalled = TRUE;
    for (guint i = 0; i < groups->len; i++) {
        const RlsProcessGroup *group = groups->pdata[i];
        seconds = fmin(seconds, group->pause_seconds);
        has_stalled &= group->has_stalled || !group->reporters;
    }
    for (guint i = 0; i < run->hosts->len; i++)
        is_hung |= get_host(run, i)->state && get_host(run, i)->state->is_hung;
    if (isnan(seconds))
        return;
    g_autofree char *pause = rls_format_duration(seconds);
    if (is_hung)
        rls_screen_add_paragraph(
            screen, RLS_INK_BAD,
            "No progress for %s, far longer than ever before. Every thread's stack is kept in "
            "the trace.",
            pause);
    else if (!has_stalled)
        return;
    else if (driver->steps >= driver->total_steps)
        rls_screen_add_paragraph(screen, RLS_INK_PLAIN, "The loop finished %s ago.", pause);
    else
        rls_screen_add_paragraph(screen, RLS_INK_WARNING, "No progress for %s.", pause);
}

static void add_nothing_yet(RlsScreen *screen, const RlsSnapshot *snapshot)
{
    const RlsWatchedRun *run = snapshot->run;
    const Rls__Live__Host *state = get_host(run, 0)->state;
    if (!rls_watched_run_is_running(run))
        return;
    if (state && state->window_start_ns > state->now_ns) {
        g_autofree char *delay = format_ns((double)state->window_start_ns - (double)state->now_ns);
        rls_screen_add_paragraph(screen, RLS_INK_PLAIN,
                                 "The window opens in %s. Until then, only progress is known.", delay);
    } else if (!snapshot->processes->len) {
        rls_screen_add_paragraph(screen, RLS_INK_PLAIN, "No process of the job is recording at the moment.");
    }
}

void rls_status_add_notices(RlsScreen *screen, const RlsSnapshot *snapshot, const GPtrArray *groups)
{
    const RlsWatchedRun *run = snapshot->run;
    if (!run->hosts->len || (run->status && !is_open(run) && !rls_watched_run_is_running(run)))
        add_end(screen, run);
    if (!run->hosts->len)
        return;
    if (run->status && !is_open(run) && !run->has_window_closed && rls_watched_run_is_running(run))
        rls_screen_add_paragraph(screen, RLS_INK_WARNING,
                                 "The job's command has ended, but these processes have outlived it.");
    add_stale_hosts(screen, run, RLS_HOST_KILLED);
    add_stale_hosts(screen, run, RLS_HOST_SILENT);
    add_unasked_hosts(screen, run);
    add_nothing_yet(screen, snapshot);
    if (groups->len && !add_stopped(screen, snapshot))
        add_pause(screen, run, groups);
}
