/* The web page: what goes into each slot of templates/report.html. */
#include <math.h>
#include <string.h>

#include "common/cli.h"
#include "common/format.h"
#include "common/output.h"
#include "report/documents/documents.h"
#include "report/documents/json.h"
#include "report/documents/screen.h"
#include "report/documents/template.h"

#define MOST_BYTES 4700000
#define LEAST_TABLE_BYTES 1000000
#define MOST_FINDINGS 10
#define MOST_JOBS 1000
#define MOST_PROFILES 40
#define MOST_OPEN_PROFILES 4
#define MOST_BARS 10
#define MOST_NOTES 20
#define MOST_TIP_WIDTH 200

/* Every argument is escaped. */
G_GNUC_PRINTF(2, 3) static void add(GString *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, args);
    va_end(args);
    g_string_append(out, text);
}

static void add_findings(GString *out, const RlsOverview *overview)
{
    g_autofree char *rest = NULL;
    g_autoptr(GArray) findings = rls_overview_new_findings(overview, MOST_FINDINGS, &rest);
    const char *subject = NULL;
    for (guint i = 0; i < findings->len; i++) {
        const RlsFinding *finding = &g_array_index(findings, RlsFinding, i);
        subject = finding->subject ? finding->subject : subject;
        add(out, "<article class=\"finding %s\"><div class=\"gain\">", finding->kind);
        if (finding->speedup < 100)
            g_string_append_printf(out, "<small>at most</small>%.*f×",
                                   finding->speedup < 1.15 ? 2 : finding->speedup < 10, finding->speedup);
        else
            add(out, "%s", g_str_equal(finding->kind, "too-little-data") ? "?" : "!");
        add(out, "</div><div>");
        if (subject)
            add(out, "<h3>%s</h3>", subject);
        add(out, "<p>%s</p>", finding->message);
        if (finding->advice)
            add(out, "<p class=\"note\">%s</p>", finding->advice);
        add(out, "</div></article>\n");
    }
    if (rest)
        add(out, "<p class=\"note\">%s</p>\n", rest);
}

static void add_runs(GString *out, const RlsOverview *overview)
{
    if (overview->jobs->len == 0) {
        add(out, "<p>No run finished with a time to show.</p>");
        return;
    }
    g_autoptr(RlsGrid) grid = rls_overview_new_jobs_grid(overview, MOST_JOBS, overview->profiles->len > 2);
    add(out, "<div class=\"scroll\"><table class=\"sortable\">");
    for (int row = -1; row < (int)rls_grid_count_rows(grid); row++) {
        g_string_append(out, row < 0 ? "<thead><tr>" : "<tr>");
        for (guint column = 0; column < grid->headings->len; column++) {
            const RlsHeading *heading = rls_grid_get_heading(grid, column);
            g_string_append_printf(out, "<t%c%s>", row < 0 ? 'h' : 'd',
                                   heading->numeric ? " class=\"number\"" : "");
            add(out, "%s</t%c>", row < 0 ? heading->title : rls_grid_get(grid, row, column),
                row < 0 ? 'h' : 'd');
        }
        g_string_append(out, row < 0 ? "</tr></thead><tbody>\n" : "</tr>\n");
    }
    add(out, "</tbody></table></div>\n");
    g_auto(GStrv) notes = rls_overview_list_footnotes(overview, MOST_JOBS);
    for (char **note = notes; *note; note++)
        add(out, "<p class=\"note\">%s</p>\n", *note);
}

static void add_pieces(GString *out, const RlsOverview *overview, const RlsProfile *profile,
                       const RlsProfileBar *bar, gboolean by_operation, double longest)
{
    g_autofree char *label = rls_screen_shorten(bar->label, MOST_TIP_WIDTH);
    for (guint i = 0; i < overview->categories->len; i++) {
        if (bar->pieces[i] <= 0)
            continue;
        g_autofree char *name = rls_format_line(g_array_index(overview->categories, RlsShare, i).name);
        g_autofree char *time = rls_format_duration(bar->pieces[i]);
        g_autofree char *share = rls_format_percent(100 * bar->pieces[i] / profile->seconds);
        add(out,
            "<i class=\"hatch-%d\" style=\"width:%.2f%%;background-color:#%06x\" title=\"%s%s%s\n%s "
            "(%s)\"></i>",
            overview->fills[i].hatch, 100 * bar->pieces[i] / longest, overview->fills[i].color,
            by_operation ? label : "", by_operation ? " · " : "", name, time, share);
    }
}

static void add_bars(GString *out, const RlsOverview *overview, const RlsProfile *profile,
                     gboolean by_operation)
{
    g_autoptr(GArray) bars = rls_overview_new_bars(overview, profile, by_operation, MOST_BARS);
    double longest = 0;
    for (guint i = 0; i < bars->len; i++)
        longest = fmax(longest, g_array_index(bars, RlsProfileBar, i).seconds);
    gboolean is_corrected = !isnan(profile->corrected_seconds);
    add(out, "<table class=\"bars\"><thead><tr><th>%s</th><th class=\"number\">Time</th>",
        by_operation ? "Operation" : "Category");
    if (is_corrected)
        add(out, "<th class=\"number\">Corrected</th>");
    add(out, "<th class=\"number\">Share</th><td></td></tr></thead><tbody>\n");
    for (guint i = 0; i < bars->len; i++) {
        const RlsProfileBar *bar = &g_array_index(bars, RlsProfileBar, i);
        g_autofree char *time = rls_format_duration_among(bar->seconds, longest);
        g_autofree char *share = rls_format_percent(bar->percent);
        g_autofree char *corrected = rls_format_duration_among(bar->corrected_seconds, longest);
        add(out, "<tr><td>%s</td><td class=\"number\">%s</td>", bar->label, time);
        if (is_corrected)
            add(out, "<td class=\"number\">%s</td>", corrected);
        add(out, "<td class=\"number\">%s</td><td><div class=\"bar\">", share);
        add_pieces(out, overview, profile, bar, by_operation, longest);
        add(out, "</div></td></tr>\n");
    }
    add(out, "</tbody></table>");
}

static void add_breakdowns(GString *out, const RlsOverview *overview)
{
    guint count = overview->profiles->len;
    for (guint i = 0; i < MIN(count, MOST_PROFILES); i++) {
        const RlsProfile *profile = &g_array_index(overview->profiles, RlsProfile, i);
        g_autofree char *remark = rls_profile_describe(profile);
        add(out, "<details%s><summary><h3>%s <small>%s</small></h3></summary><div class=\"pair\">",
            i == 0 || count <= MOST_OPEN_PROFILES ? " open" : "", profile->title, remark);
        add_bars(out, overview, profile, TRUE);
        add_bars(out, overview, profile, FALSE);
        add(out, "</div></details>\n");
    }
    g_autofree char *rest = rls_overview_describe_other_profiles(overview, MOST_PROFILES);
    if (rest)
        add(out, "<p class=\"note\">%s</p>\n", rest);
}

static gboolean add_figures(GString *out, RlsGallery *gallery, GError **error)
{
    for (guint i = 0; i < rls_gallery_count(gallery); i++) {
        const RlsExhibit *exhibit = rls_gallery_get(gallery, i);
        g_autofree char *title = rls_format_line(exhibit->title),
                        *caption = rls_format_line(exhibit->caption);
        add(out, "<figure class=\"card\"><figcaption><h3>%s</h3><p class=\"note\">%s</p></figcaption>", title,
            caption);
        if (!rls_gallery_append_svg(gallery, i, out, error))
            return FALSE;
        add(out, "</figure>\n");
    }
    return TRUE;
}

/* Takes over the sentences. */
static void add_list(GString *out, const char *title, GStrv sentences)
{
    for (guint i = 0; sentences[i]; i++) {
        if (i == 0)
            add(out, "<h3>%s</h3><ul>\n", title);
        add(out, "<li>%s</li>\n", sentences[i]);
        g_string_append(out, sentences[i + 1] ? "" : "</ul>\n");
    }
    g_strfreev(sentences);
}

gboolean rls_report_save_html(RlsReport *report, const char *path, GError **error)
{
    const RlsOverview *overview = report->overview;
    g_autofree char *own_style = rls_template_load(report->templates, "report.css", error);
    g_autofree char *script = own_style ? rls_template_load(report->templates, "report.js", error) : NULL;
    g_autoptr(GPtrArray) tables = script ? rls_report_list_tables(report, error) : NULL;
    RlsGallery *gallery = tables ? rls_report_get_gallery(report, error) : NULL;
    g_autoptr(GString) figures = g_string_new(NULL);
    if (!gallery || !add_figures(figures, gallery, error))
        return FALSE;

    g_autoptr(GString) findings = g_string_new(NULL), runs = g_string_new(NULL),
                       breakdowns = g_string_new(NULL), problems = g_string_new(NULL),
                       data = g_string_new(NULL);
    add_findings(findings, overview);
    add_runs(runs, overview);
    add_breakdowns(breakdowns, overview);
    add_list(problems, "Failed runs, left out of every mean",
             rls_overview_list_failures(overview, MOST_NOTES));
    add_list(problems, "Dropped, repaired or doubted", rls_overview_list_problems(overview, MOST_NOTES));
    gsize taken = figures->len + runs->len + breakdowns->len + problems->len;
    rls_json_append_packed(data, tables, MOST_BYTES - MIN(taken, MOST_BYTES - LEAST_TABLE_BYTES));

    g_autofree char *title = g_markup_escape_text(overview->title, -1);
    g_autofree char *style = g_strconcat(RLS_INLINE_SVG_CSS "\n", own_style, NULL);
    const RlsSlot slots[] = {
        {"title", title},          {"subtitle", overview->subtitle},
        {"version", rls_version},  {"findings", findings->str},
        {"runs", runs->str},       {"breakdowns", breakdowns->str},
        {"figures", figures->str}, {"problems", problems->str},
        {"data", data->str},       {"style", style},
        {"script", script},        {NULL},
    };
    g_autofree char *page = rls_template_fill_page(report->templates, slots, error);
    return page && rls_output_save(path, page, strlen(page), error);
}
