/* The tensors that SageMaker Debugger saved: listed from its index files, and fetched one at a time. */
#pragma once

#include "plot_index/query/selection.h"

/* Of the tensors under paths that the selection's --where and --steps choose: prints a CSV table or, given
 * out, writes the only one as a NumPy file. Returns the status to exit with, unless it sets error. */
int rls_export_tensor(const RlsSelection *selection, char **paths, const char *out, GError **error);

/* Reads the TFRecord at [start, start + length) of path, and saves the tensor of this name in it. */
gboolean rls_tensor_save(const char *path, gint64 start, gint64 length, const char *name, const char *out,
                         GError **error);
