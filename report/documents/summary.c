/* The summary for the terminal. */
#include <math.h>

#include "report/documents/documents.h"
#include "report/documents/screen.h"

#define MOST_JOBS 20
#define MOST_PROFILES 6
#define MOST_FINDINGS 6
#define MOST_BARS 8
#define MOST_NOTES 5
#define LEAST_BAR_WIDTH 8
#define MOST_BAR_WIDTH 40

static void add_findings(RlsScreen *screen, const RlsOverview *overview)
{
    g_autofree char *rest = NULL;
    g_autoptr(GArray) findings = rls_overview_new_findings(overview, MOST_FINDINGS, &rest);
    for (guint i = 0; i < findings->len; i++) {
        const RlsFinding *finding = &g_array_index(findings, RlsFinding, i);
        if (finding->subject)
            rls_screen_add_paragraph(screen, RLS_BOLD, "  ", finding->subject);
        rls_screen_add_paragraph(screen, RLS_PLAIN, "  • ", finding->message);
        if (finding->advice)
            rls_screen_add_paragraph(screen, RLS_DIM, "    ", finding->advice);
    }
    if (rest)
        rls_screen_add_paragraph(screen, RLS_DIM, "  ", rest);
    if (findings->len > 0)
        rls_screen_end_line(screen);
}

/* Each category has its colour, so the bars of the categories are the legend to those of the operations. */
static void add_bar(RlsScreen *screen, const RlsOverview *overview, const RlsProfileBar *bar,
                    double cells_a_second)
{
    double reached = 0;
    int drawn = 0;
    g_string_append_printf(screen->text, "%*s", RLS_SCREEN_GAP, "");
    for (guint i = 0; i < overview->categories->len; i++) {
        reached += bar->pieces[i] * cells_a_second;
        g_autoptr(GString) piece = g_string_new(NULL);
        for (; drawn < lround(reached); drawn++)
            g_string_append(piece, "▇");
        rls_screen_add_coloured(screen, overview->fills[i].color, piece->str);
    }
}

static const RlsProfileBar *find_bar(const GArray *operations, const GArray *categories, guint row)
{
    return row < operations->len ? &g_array_index(operations, RlsProfileBar, row)
                                 : &g_array_index(categories, RlsProfileBar, row - operations->len);
}

static void add_profile(RlsScreen *screen, const RlsOverview *overview, const RlsProfile *profile)
{
    g_autofree char *remark = rls_profile_describe(profile);
    rls_screen_add_heading(screen, RLS_BOLD, profile->title, remark);
    g_autoptr(GArray) operations = rls_overview_new_bars(overview, profile, TRUE, MOST_BARS);
    g_autoptr(GArray) categories = rls_overview_new_bars(overview, profile, FALSE, MOST_BARS);

    /* One grid holds both lists, so that their columns line up. */
    g_autoptr(RlsGrid) grid = rls_grid_new((const RlsHeading[]){
        {"By operation"}, {"Time", TRUE}, {"Corrected", TRUE, 1}, {"Share", TRUE}, {NULL}});
    for (guint row = 0; row < operations->len + categories->len; row++) {
        const RlsProfileBar *bar = find_bar(operations, categories, row);
        rls_grid_add(grid, bar->label);
        rls_grid_add_duration(grid, bar->seconds, profile->seconds);
        rls_grid_add_duration(grid, bar->corrected_seconds, profile->seconds);
        rls_grid_add_percent(grid, bar->percent);
    }
    rls_grid_remove_empty_columns(grid);
    g_autofree int *widths = rls_screen_fit_grid(grid, screen->width - 2 * RLS_SCREEN_GAP - LEAST_BAR_WIDTH);
    int room = screen->width - RLS_SCREEN_GAP;
    for (guint column = 0; column < grid->headings->len; column++)
        room -= widths[column] > 0 ? widths[column] + RLS_SCREEN_GAP : 0;
    room = MIN(room, MOST_BAR_WIDTH);
    rls_screen_add_row(screen, grid, widths, -1);
    rls_screen_end_line(screen);
    for (guint row = 0; row < rls_grid_count_rows(grid); row++) {
        if (row == operations->len)
            rls_screen_add_paragraph(screen, RLS_DIM, "  ", "By category");
        rls_screen_add_row(screen, grid, widths, (int)row);
        if (profile->seconds > 0)
            add_bar(screen, overview, find_bar(operations, categories, row), room / profile->seconds);
        rls_screen_end_line(screen);
    }
}

static guint count_leads(const RlsOverview *overview)
{
    guint count = 0;
    for (guint i = 0; i < overview->profiles->len; i++)
        count += g_array_index(overview->profiles, RlsProfile, i).is_lead;
    return count;
}

static void add_jobs(RlsScreen *screen, const RlsOverview *overview)
{
    if (overview->jobs->len == 0) {
        rls_screen_add_paragraph(screen, RLS_PLAIN, "  ", "No run finished with a time to show.");
        return;
    }

    g_autoptr(RlsGrid) grid =
        rls_overview_new_jobs_grid(overview, MOST_JOBS, count_leads(overview) > MOST_PROFILES);
    rls_screen_add_grid(screen, grid);
    g_auto(GStrv) notes = rls_overview_list_footnotes(overview, MOST_JOBS);
    for (guint i = 0; notes[i]; i++)
        rls_screen_add_paragraph(screen, RLS_DIM, "  ", notes[i]);
}

/* All if they are few; else the one that stands for each job; else none, as the table of jobs names the
 * leaders. */
static void add_profiles(RlsScreen *screen, const RlsOverview *overview)
{
    guint leads = count_leads(overview), shown = 0;
    for (guint i = 0; leads <= MOST_PROFILES && i < overview->profiles->len; i++) {
        const RlsProfile *profile = &g_array_index(overview->profiles, RlsProfile, i);
        if (overview->profiles->len <= MOST_PROFILES || profile->is_lead) {
            add_profile(screen, overview, profile);
            shown++;
        }
    }
    g_autofree char *rest = rls_overview_describe_other_profiles(overview, shown);
    if (rest)
        rls_screen_add_paragraph(
            screen, RLS_DIM, "  ",
            shown ? rest : "Pick a few with --where 'workload=GLOB' to see where their time went.");
}

/* Takes over the sentences. */
static void add_list(RlsScreen *screen, const char *style, const char *title, const char *remark,
                     GStrv sentences)
{
    if (*sentences)
        rls_screen_add_heading(screen, style, title, remark);
    for (guint i = 0; sentences[i]; i++)
        rls_screen_add_paragraph(screen, RLS_PLAIN, "  - ", sentences[i]);
    g_strfreev(sentences);
}

void rls_report_print_summary(const RlsReport *self)
{
    const RlsOverview *overview = self->overview;
    RlsScreen screen;
    rls_screen_init(&screen);
    rls_screen_add_heading(&screen, RLS_BOLD, overview->title, overview->subtitle);
    add_findings(&screen, overview);
    add_jobs(&screen, overview);
    add_profiles(&screen, overview);
    add_list(&screen, RLS_BAD, "Failed runs", "left out of every mean",
             rls_overview_list_failures(overview, MOST_NOTES));
    add_list(&screen, RLS_DOUBTFUL, "Problems", NULL, rls_overview_list_problems(overview, MOST_NOTES));
    rls_screen_finish(&screen);
}
