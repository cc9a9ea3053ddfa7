/* The paginated report. */
#include <math.h>

#include "common/format.h"
#include "report/documents/documents.h"
#include "report/documents/pages.h"

#define MOST_FINDINGS 10
#define MOST_JOBS 400
#define MOST_PROFILES 12
#define MOST_BARS 8
#define MOST_NOTES 20
#define INDENT 12
#define CAPTION_HEIGHT 44
#define LEAST_SQUEEZE 0.8 /* of a figure's height, to keep it from leaving a page half empty */
#define MOST_FIGURE_HEIGHT (RLS_PAGE_HEIGHT - 2 * CAPTION_HEIGHT - 30)

static void add_findings(RlsPages *pages, const RlsOverview *overview)
{
    g_autofree char *rest = NULL;
    g_autoptr(GArray) findings = rls_overview_new_findings(overview, MOST_FINDINGS, &rest);
    if (findings->len > 0)
        rls_pages_add_section(pages, "Findings", 0);
    for (guint i = 0; i < findings->len; i++) {
        const RlsFinding *finding = &g_array_index(findings, RlsFinding, i);
        rls_pages_need(pages, 5 * RLS_PAGE_ROW);
        if (finding->subject)
            rls_pages_add_paragraph(pages, RLS_TONE_STRONG, 0, NULL, finding->subject);
        rls_pages_add_paragraph(pages, RLS_TONE_BODY, INDENT, "•", finding->message);
        if (finding->advice)
            rls_pages_add_paragraph(pages, RLS_TONE_NOTE, INDENT, NULL, finding->advice);
        rls_pages_skip(pages, 4);
    }
    if (rest)
        rls_pages_add_paragraph(pages, RLS_TONE_NOTE, 0, NULL, rest);
}

static void add_runs(RlsPages *pages, const RlsOverview *overview)
{
    rls_pages_add_section(pages, "Runs", (1 + MIN(overview->jobs->len, 10)) * RLS_PAGE_ROW);
    if (overview->jobs->len == 0) {
        rls_pages_add_paragraph(pages, RLS_TONE_BODY, 0, NULL, "No run finished with a time to show.");
        return;
    }
    g_autoptr(RlsGrid) grid = rls_overview_new_jobs_grid(overview, MOST_JOBS, overview->profiles->len > 2);
    rls_pages_add_grid(pages, grid);
    g_auto(GStrv) notes = rls_overview_list_footnotes(overview, MOST_JOBS);
    for (char **note = notes; *note; note++)
        rls_pages_add_paragraph(pages, RLS_TONE_NOTE, 0, NULL, *note);
}

/* A name, a time and a share, which end where the bar starts. */
static double put_line(RlsPages *pages, RlsTone tone, RlsBox box, const char *name, const char *time,
                       const char *share)
{
    double bar = box.right - 66;
    rls_pages_put_text(pages, tone, name, (RlsBox){box.left, box.top, bar - 78, box.bottom}, FALSE);
    rls_pages_put_text(pages, tone, time, (RlsBox){box.left, box.top, bar - 36, box.bottom}, TRUE);
    rls_pages_put_text(pages, tone, share, (RlsBox){box.left, box.top, bar - 6, box.bottom}, TRUE);
    return bar;
}

/* line is the room of the headings. */
static void put_bars(RlsPages *pages, const RlsOverview *overview, const GArray *bars, const char *title,
                     RlsBox line)
{
    put_line(pages, RLS_TONE_COLUMN, line, title, "Time", "Share");
    rls_pages_put_rule(pages, line.left, line.right, line.bottom, TRUE);
    double longest = 0;
    for (guint i = 0; i < bars->len; i++)
        longest = fmax(longest, g_array_index(bars, RlsProfileBar, i).seconds);
    for (guint i = 0; i < bars->len; i++) {
        const RlsProfileBar *bar = &g_array_index(bars, RlsProfileBar, i);
        g_autofree char *time = rls_format_duration_among(bar->seconds, longest);
        g_autofree char *share = rls_format_percent(bar->percent);
        line.top += RLS_PAGE_ROW;
        line.bottom += RLS_PAGE_ROW;
        double left = put_line(pages, RLS_TONE_CELL, line, bar->label, time, share), room = line.right - left;
        for (guint j = 0; j < overview->categories->len; j++) {
            if (bar->pieces[j] <= 0)
                continue;
            double right = left + room * bar->pieces[j] / longest;
            rls_pages_put_box(pages, (RlsBox){left, line.top + 3.5, right, line.bottom - 3.5},
                              overview->fills[j]);
            left = right;
        }
    }
}

static void add_profile(RlsPages *pages, const RlsOverview *overview, guint index)
{
    const RlsProfile *profile = &g_array_index(overview->profiles, RlsProfile, index);
    g_autoptr(GArray) operations = rls_overview_new_bars(overview, profile, TRUE, MOST_BARS);
    g_autoptr(GArray) categories = rls_overview_new_bars(overview, profile, FALSE, MOST_BARS);
    double height = RLS_PAGE_ROW * (2 + MAX(operations->len, categories->len)) + 3;
    if (index == 0)
        rls_pages_add_section(pages, "Where the time went", height);
    else
        rls_pages_skip(pages, 12);
    double top = rls_pages_take(pages, height), below = top + RLS_PAGE_ROW + 3;
    g_autofree char *remark = rls_profile_describe(profile);
    rls_pages_put_text(pages, RLS_TONE_STRONG, profile->title,
                       (RlsBox){0, top, isnan(profile->corrected_seconds) ? 310 : 240, top + RLS_PAGE_ROW},
                       FALSE);
    rls_pages_put_text(pages, RLS_TONE_NOTE, remark, (RlsBox){0, top, RLS_PAGE_ROOM, top + RLS_PAGE_ROW},
                       TRUE);
    put_bars(pages, overview, operations, "Operation", (RlsBox){0, below, 272, below + RLS_PAGE_ROW});
    put_bars(pages, overview, categories, "Category",
             (RlsBox){290, below, RLS_PAGE_ROOM, below + RLS_PAGE_ROW});
}

static gboolean add_figures(RlsPages *pages, RlsGallery *gallery, GError **error)
{
    for (guint i = 0; i < rls_gallery_count(gallery); i++) {
        RlsPicture *figure = rls_gallery_draw(gallery, i, RLS_PAGE_ROOM, MOST_FIGURE_HEIGHT, error);
        double room = rls_pages_get_room(pages) - 2 * CAPTION_HEIGHT - 1,
               height = figure ? rls_picture_get_page(figure).y : 0;
        if (height > room && room > LEAST_SQUEEZE * height && room > 0) {
            rls_picture_free(figure);
            figure = rls_gallery_draw(gallery, i, RLS_PAGE_ROOM, room, error);
        }
        if (!figure)
            return FALSE;
        const RlsExhibit *exhibit = rls_gallery_get(gallery, i);
        g_autofree char *title = rls_format_line(exhibit->title),
                        *caption = rls_format_line(exhibit->caption);
        rls_pages_add_section(pages, title, rls_picture_get_page(figure).y + CAPTION_HEIGHT);
        if (*caption)
            rls_pages_add_paragraph(pages, RLS_TONE_NOTE, 0, NULL, caption);
        rls_pages_add_figure(pages, figure);
    }
    return TRUE;
}

/* Takes over the sentences. */
static void add_list(RlsPages *pages, const char *title, GStrv sentences)
{
    if (*sentences)
        rls_pages_add_section(pages, title, 3 * RLS_PAGE_ROW);
    for (guint i = 0; sentences[i]; i++)
        rls_pages_add_paragraph(pages, RLS_TONE_CELL, INDENT, "•", sentences[i]);
    g_strfreev(sentences);
}

gboolean rls_report_save_pdf(RlsReport *report, const char *path, GError **error)
{
    const RlsOverview *overview = report->overview;
    RlsGallery *gallery = rls_report_get_gallery(report, error);
    g_autoptr(RlsPages) pages = gallery ? rls_pages_new(error) : NULL;
    if (!pages)
        return FALSE;
    rls_pages_add_paragraph(pages, RLS_TONE_TITLE, 0, NULL, overview->title);
    rls_pages_add_paragraph(pages, RLS_TONE_NOTE, 0, NULL, overview->subtitle);
    add_findings(pages, overview);
    add_runs(pages, overview);
    for (guint i = 0; i < MIN(overview->profiles->len, MOST_PROFILES); i++)
        add_profile(pages, overview, i);
    g_autofree char *rest = rls_overview_describe_other_profiles(overview, MOST_PROFILES);
    if (rest) {
        rls_pages_skip(pages, 8);
        rls_pages_add_paragraph(pages, RLS_TONE_NOTE, 0, NULL, rest);
    }
    add_list(pages, "Failed runs, left out of every mean", rls_overview_list_failures(overview, MOST_NOTES));
    add_list(pages, "Problems", rls_overview_list_problems(overview, MOST_NOTES));
    g_autofree char *title = g_strconcat(overview->title, " · rls report", NULL);
    return add_figures(pages, gallery, error) && rls_pages_save(pages, title, path, error);
}
