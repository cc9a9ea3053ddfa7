/* The target for what users type: options, themes, templates and costs. */
#include <string.h>

#include "capture/launch/calibration.h"
#include "common/format.h"
#include "plot_index/indexer/shard.h"
#include "plot_index/query/reread.h"
#include "report/chart/theme.h"
#include "report/documents/template.h"
#include "report/plot/request.h"
#include "tests/fuzz/fuzz.h"

/* GLib parses the options themselves, and one that it does not know ends the process. */
static void parse_plot_options(const FuzzInput *input, const char *figure)
{
    static const char *const flags[] = {"--out",       "--format",   "--by",        "--hatch",  "--top",
                                        "--limit",     "--sort",     "--width",     "--height", "--dpi",
                                        "--bars",      "--rotation", "--font",      "--rename", "--order",
                                        "--font-size", "--plots",    "--legend-out"};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "rls-plot");
    for (guint i = 0; i < G_N_ELEMENTS(flags); i++) {
        const char *value = fuzz_get_text(input, flags[i]);
        g_autofree char *word = value ? g_strconcat(flags[i], "=", value, NULL) : NULL;
        if (word)
            g_strv_builder_add(builder, word);
    }
    g_strv_builder_add_many(builder, "--", figure, NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_auto(RlsPlotRequest) request = {0};
    if (!rls_plot_request_parse(&request, words, NULL))
        return;
    rls_plot_request_make_labels(&request, NULL);
    g_free(rls_labels_dup(request.options.labels, "ppo" RLS_NAME_JOINT "trace"));
    rls_plot_request_check_labels(&request);
}

void fuzz_settings(const FuzzInput *input)
{
    const char *text = NULL;
    if ((text = fuzz_get_text(input, "figure")))
        parse_plot_options(input, text);
    if ((text = fuzz_get_text(input, "--shard")))
        rls_shard_parse(&(RlsShard){0}, text, NULL);
    RlsWindow window;
    if (rls_window_parse(&window, fuzz_get_text(input, "--from"), fuzz_get_text(input, "--to"),
                         fuzz_get_text(input, "--steps"), NULL))
        g_assert_true(window.from >= 0 && window.from < window.to);
    g_autofree char *path = g_build_filename(input->folder, "theme.ini", NULL);
    g_autoptr(RlsTheme) theme = fuzz_get_text(input, "theme.ini") ? rls_theme_load(path, NULL) : NULL;
    if (theme)
        g_assert_true(theme->size >= 4 && g_utf8_validate(theme->font, -1, NULL));
    if (fuzz_get_text(input, "report.html") && rls_template_check(input->folder, NULL))
        g_free(rls_template_fill_page(input->folder,
                                      (RlsTemplateSlot[]){{"title", "{{body}}"}, {"body", ""}, {0}}, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) calibration = rls_calibration_load(input->folder, &error);
    g_assert_true(calibration || strstr(error->message, "calibration.json"));
}
