#include "common/cli.h"
#include "plot_index/export/stacks.h"
#include "plot_index/export/tensor.h"
#include "plot_index/export/timeline.h"
#include "plot_index/export/venn.h"

static char *out;

static const GOptionEntry options[] = {
    {"out", 'o', 0, G_OPTION_ARG_FILENAME, &out, "The file or folder to write", "PATH"},
    {NULL},
};

/* Each returns the status to exit with, unless it sets error. */
static int export_venn(RlsSelection *selection, char **paths, GError **error)
{
    int status = RLS_EXIT_OK;
    g_autoptr(RlsDb) db = rls_selection_open(selection, paths, NULL, &status, error);
    if (db)
        rls_export_venn(db, selection, out, error);
    return status;
}

static int export_timeline(RlsSelection *selection, char **paths, GError **error)
{
    /* The window is applied while the events are read. */
    RlsSelection whole = *selection;
    whole.from = whole.to = whole.steps = NULL;
    RlsWindow window;
    int status = RLS_EXIT_OK;
    if (!rls_window_parse(&window, selection->from, selection->to, selection->steps, error))
        return status;
    g_autoptr(RlsDb) db = rls_selection_open(&whole, paths, NULL, &status, error);
    if (db)
        rls_export_timeline(db, &window, out, error);
    return status;
}

static int export_speedscope(RlsSelection *selection, char **paths, GError **error)
{
    int status = RLS_EXIT_OK;
    g_autoptr(RlsDb) db = rls_selection_open(selection, paths, NULL, &status, error);
    if (db)
        rls_export_speedscope(db, out, error);
    return status;
}

static int export_folded(RlsSelection *selection, char **paths, GError **error)
{
    int status = RLS_EXIT_OK;
    g_autoptr(RlsDb) db = rls_selection_open(selection, paths, NULL, &status, error);
    if (db)
        rls_export_folded(db, selection, out, error);
    return status;
}

static int export_tensor(RlsSelection *selection, char **paths, GError **error)
{
    return rls_export_tensor(selection, paths, out, error);
}

static const struct {
    const char *name;
    gboolean needs_out;
    int (*export)(RlsSelection *selection, char **paths, GError **error);
} formats[] = {
    {"venn", TRUE, export_venn},
    {"timeline", TRUE, export_timeline},
    {"speedscope", TRUE, export_speedscope},
    {"folded", TRUE, export_folded},
    {"tensor", FALSE, export_tensor},
};

int main(G_GNUC_UNUSED int argc, char **argv)
{
    g_auto(RlsSelection) selection = {0};
    g_autofree GOptionEntry *shared = rls_selection_new_options(&selection);
    const RlsCommand command = {
        "rls-export",
        "FORMAT [PATH...]",
        "Writes the runs of the index, or of each PATH, in another tool's format.\n\n"
        "Formats:\n"
        "  venn        RL-Scope's venn_js and overlap_js files, in a folder for each run\n"
        "  timeline    every event, as one Chrome trace that Perfetto opens\n"
        "  speedscope  the stacks of every thread under their operations, for speedscope.app\n"
        "  folded      the same as folded stacks in microseconds, for flamegraph.pl and its kin\n"
        "  tensor      lists the tensors that SageMaker Debugger saved; with --out, writes one for NumPy",
        "Examples:\n"
        "  rls-export venn --out venn/\n"
        "  rls-export timeline out/ --where config=trace --to 2s --out timeline.json\n"
        "  rls-export speedscope out/ --out run.speedscope.json\n"
        "  rls-export folded out/ --where role=driver --out run.folded\n"
        "  rls-export tensor job/ --where tensor=loss --steps 500 --out loss.npy\n",
        options,
        shared};
    g_auto(GStrv) words = rls_cli_parse(&command, argv);
    guint at = 0;
    while (at < G_N_ELEMENTS(formats) && g_strcmp0(formats[at].name, *words) != 0)
        at++;
    if (at == G_N_ELEMENTS(formats))
        return *words ? rls_complain_usage("there is no format '%s'", *words)
                      : rls_complain_usage("name a format");
    if (formats[at].needs_out && !out)
        return rls_complain_usage("name what to write with --out");

    g_autoptr(GError) error = NULL;
    int status = formats[at].export(&selection, words + 1, &error);
    return rls_cli_finish(error ? (int)rls_complain(error) : status);
}
