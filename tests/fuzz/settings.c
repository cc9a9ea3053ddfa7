/* The targets for what users type: options, themes and templates; and for what the system says. */
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture/recorder/libraries.h"
#include "capture/util/gpus-private.h"
#include "capture/util/limits.h"
#include "capture/util/tree.h"
#include "common/format.h"
#include "plot_index/indexer/shard.h"
#include "plot_index/store/revisit.h"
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
        g_free(rls_template_fill_page(input->folder, (RlsSlot[]){{"title", "{{body}}"}, {"body", ""}, {0}},
                                      NULL));
}

static void map_as_library(const char *name)
{
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0)
        return;
    void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    close(fd);
    if (code == MAP_FAILED)
        return;
    rls_libraries_refresh();
    const RlsLibrary *library = rls_libraries_find((uintptr_t)code);
    g_assert_true(library && library->start == (uintptr_t)code);
    munmap(code, 1);
}

void fuzz_system(const FuzzInput *input)
{
    const char *text = NULL;
    /* Of /proc/PID/stat, only the name is not the kernel's own. */
    if ((text = fuzz_get_text(input, "name")) && prctl(PR_SET_NAME, text) == 0)
        g_assert_true(rls_process_is_alive(getpid()));
    if ((text = fuzz_get_text(input, "library")))
        map_as_library(text);
    if ((text = fuzz_get_text(input, "cgroup")) && !strstr(text, "..")) {
        RlsLimits limits = {64, 1e12};
        rls_limits_apply_cgroups(&limits, text, input->folder);
        g_assert_true(limits.cores >= 0 && limits.cores <= 64 && limits.memory_bytes > 0);
    }
    if ((text = fuzz_get_text(input, "nvidia-smi"))) {
        g_autoptr(RlsLog) log = rls_log_new(input->folder, NULL);
        rls_smi_log_answer(text, log);
    }
}
