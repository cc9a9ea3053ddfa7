#include "report/plot/output-paths.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/message.h"

static gboolean is_same_file(const char *a, const char *b)
{
    if (!a || !b)
        return FALSE;
    struct stat first, second;
    if (stat(a, &first) == 0 && stat(b, &second) == 0)
        return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    g_autofree char *whole_a = g_canonicalize_filename(a, NULL);
    g_autofree char *whole_b = g_canonicalize_filename(b, NULL);
    return g_str_equal(whole_a, whole_b);
}

static gboolean is_input(const RlsPlotRequest *request, const char *path)
{
    for (char **input = (char **)request->paths->pdata; *input; input++)
        if (is_same_file(path, *input))
            return TRUE;
    return is_same_file(path, request->flags.theme) ||
           is_same_file(path, request->flags.selection.index ? request->flags.selection.index
                                                             : g_getenv("RLS_INDEX"));
}

gboolean rls_plot_check_outputs(const RlsPlotRequest *request, const char *image, const char *legend,
                                GError **error)
{
    if (is_same_file(image, legend))
        return rls_plot_refuse(error, "%s: --out and --legend-out name the same file", image);
    const char *outputs[] = {image, legend, NULL};
    for (const char **path = outputs; *path; path++)
        if (is_input(request, *path))
            return rls_plot_refuse(error, "%s: this is an input; name another file to draw", *path);
    return TRUE;
}

/* The user never named the CSV, so it may replace only the numbers of an earlier figure. */
static gboolean is_free_for_numbers(const char *path)
{
    static const char header[] = "workload,config,";
    struct stat info;
    if (stat(path, &info) != 0)
        return TRUE;
    FILE *file = S_ISREG(info.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return FALSE;
    char start[sizeof header] = "";
    gboolean empty = fread(start, 1, sizeof header - 1, file) == 0;
    fclose(file);
    return empty || g_str_equal(start, header);
}

char *rls_plot_choose_csv_path(const RlsPlotRequest *request, const char *image, GError **error)
{
    g_autofree char *usual = g_strdup_printf("%.*s.csv", (int)(strrchr(image, '.') - image), image);
    if (!is_input(request, usual) && is_free_for_numbers(usual))
        return g_steal_pointer(&usual);
    g_autofree char *spare = g_strconcat(image, ".csv", NULL);
    if (is_input(request, spare) || !is_free_for_numbers(spare)) {
        rls_fail(error,
                 "%s and %s hold other data, so the figure's numbers have no place; choose another --out",
                 usual, spare);
        return NULL;
    }
    rls_warn("%s holds other data and is left alone; the figure's numbers go to %s", usual, spare);
    return g_steal_pointer(&spare);
}
