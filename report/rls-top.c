/* rls-top: shows a job while it runs. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/cli.h"
#include "report/top/overview.h"
#include "report/top/run-search.h"
#include "report/top/stack-list.h"
#include "report/top/terminal.h"

#define LOG_WIDTH 120
#define MOST_WIDTH 10000
#define POLL_US (G_USEC_PER_SEC / 20)

static gboolean once, stacks;

static const GOptionEntry options[] = {
    {"once", 0, 0, G_OPTION_ARG_NONE, &once, "Print the screen once, as when the output is no terminal",
     NULL},
    {"stacks", 0, 0, G_OPTION_ARG_NONE, &stacks, "Print where every thread stands, with equal stacks grouped",
     NULL},
    {NULL},
};

static const RlsCommand cli = {
    .name = "rls-top",
    .arguments = "[DIR]",
    .summary =
        "Shows a running job's rate, progress, operations, hot lines, waits and processes.\n"
        "DIR is the output folder of rls-prof or the folder of one run, on any host that sees it.\n"
        "Without DIR, it shows the job that is recorded below the current folder, or else on this host.\n"
        "Keys: q quits, s shows the stacks, and up and down choose a process.\n"
        "With --once or --stacks, the exit status is 1 unless the job is running.",
    .examples = "Examples:\n"
                "  rls-top\n"
                "  rls-top /scratch/runs/ppo\n"
                "  rls-top --stacks\n"
                "  while rls-top --once out >> top.log; do sleep 600; done\n",
    .options = options,
};

static int measure_width(void)
{
    const char *columns = g_getenv("COLUMNS");
    gint64 width = columns ? g_ascii_strtoll(columns, NULL, 10) : 0;
    struct winsize size;
    if (width <= 0)
        width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : LOG_WIDTH;
    return (int)MIN(width, MOST_WIDTH);
}

static RlsExit print_run(const char *folder)
{
    RlsLiveWish wish = stacks ? RLS_LIVE_WISH_THREADS : RLS_LIVE_WISH_STATE;
    g_autoptr(RlsWatchedRun) run = rls_watched_run_new(folder);
    for (rls_watched_run_refresh(run, wish); !rls_watched_run_has_answered(run, wish);
         rls_watched_run_refresh(run, wish))
        g_usleep(POLL_US);
    g_autoptr(RlsSnapshot) snapshot = rls_snapshot_new(run);
    g_autoptr(GPtrArray) groups = rls_process_groups_new(snapshot);
    g_autoptr(RlsScreen) screen = rls_screen_new(measure_width(), G_MAXINT, FALSE);
    if (stacks)
        rls_stack_list_add(screen, snapshot, groups);
    else
        rls_overview_add(screen, snapshot, groups, -1);
    rls_screen_print(screen, stdout);
    return rls_watched_run_is_running(run) ? RLS_EXIT_OK : RLS_EXIT_FAILED;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_auto(GStrv) words = rls_cli_parse(&cli, argv);
    if (words[0] && words[1])
        return rls_complain_usage("give one folder at most");
    g_autoptr(GError) error = NULL;
    g_autofree char *run = rls_run_search(words[0], &error);
    /* In a terminal, it waits for a job that has not started yet. */
    if (!once && !stacks && isatty(STDOUT_FILENO) && (run || error->code == RLS_ERROR_EMPTY) &&
        rls_terminal_watch(words[0], run))
        return RLS_EXIT_OK;
    return rls_cli_finish(run ? print_run(run) : rls_complain(error));
}
