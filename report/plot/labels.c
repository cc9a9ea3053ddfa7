/* --rename, --order and --x-type. */
#include "report/plot/request.h"

#include <string.h>

#include "common/message.h"

/* A workload is called "<algo>/<env>". */
static void name_workload(RlsPlotRequest *self, const char *workload)
{
    const char *slash = strchr(workload, '/');
    if (!slash)
        return;
    g_autofree char *algorithm = g_utf8_strup(workload, slash - workload);
    g_autofree char *pair = g_strdup_printf("(%s, %s)", algorithm, slash + 1);
    const char *const labels[] = {
        [RLS_TICKS_PAIR] = pair, [RLS_TICKS_ALGORITHM] = algorithm, [RLS_TICKS_ENVIRONMENT] = slash + 1};
    rls_labels_rename(self->options.labels, workload, labels[self->ticks]);
}

/* A name may itself hold "=" or ",". So a flag is split in every possible way, and whichever name occurs in
 * the data applies. */
void rls_plot_request_make_labels(RlsPlotRequest *self, const RlsTable *runs)
{
    RlsLabels *labels = self->options.labels;
    for (guint row = 0; self->ticks != RLS_TICKS_WORKLOAD && row < rls_table_count_rows(runs); row++)
        name_workload(self, rls_table_get_text(runs, row, rls_table_column(runs, "workload")));
    for (char **rename = self->flags.renames; rename && *rename; rename++) {
        for (const char *sign = strchr(*rename, '='); sign; sign = strchr(sign + 1, '=')) {
            g_autofree char *name = g_strndup(*rename, sign - *rename);
            if (*name)
                rls_labels_rename(labels, name, sign + 1);
        }
    }
    for (char **order = self->flags.orders; order && *order; order++) {
        g_auto(GStrv) names = g_strsplit(*order, ",", -1);
        rls_labels_put_next(labels, *order);
        for (char **name = names; *name; name++)
            rls_labels_put_next(labels, g_strstrip(*name));
    }
}

static gboolean was_renamed(const RlsLabels *labels, const char *rename)
{
    for (const char *sign = strchr(rename, '='); sign; sign = strchr(sign + 1, '=')) {
        g_autofree char *name = g_strndup(rename, sign - rename);
        if (rls_labels_was_used(labels, name))
            return TRUE;
    }
    return FALSE;
}

void rls_plot_request_check_labels(const RlsPlotRequest *self)
{
    const RlsLabels *labels = self->options.labels;
    for (char **rename = self->flags.renames; rename && *rename; rename++)
        if (!was_renamed(labels, *rename))
            rls_warn("--rename %s: no such name is shown; spell it as the CSV file does", *rename);
    for (char **order = self->flags.orders; order && *order; order++) {
        g_auto(GStrv) names = g_strsplit(*order, ",", -1);
        for (char **name = names; *name && !rls_labels_was_used(labels, *order); name++)
            if (*g_strstrip(*name) && !rls_labels_was_used(labels, *name))
                rls_warn("--order: '%s' is not shown; spell it as the CSV file does", *name);
    }
}
