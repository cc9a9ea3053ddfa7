/* Where the files of a figure go, so that none replaces an input or other data. */
#pragma once

#include "report/plot/request.h"

/* Refuses to draw over an input, or twice into one file. legend may be NULL. */
gboolean rls_plot_check_outputs(const RlsPlotRequest *request, const char *image, const char *legend,
                                GError **error);
/* For the numbers of the figure in image. The caller frees the path. */
char *rls_plot_choose_csv_path(const RlsPlotRequest *request, const char *image, GError **error);
