/* What a web page needs to draw flame graphs itself, at any zoom. templates/flame.js reads it. */
#pragma once

#include "report/tables/dataset.h"

/* Four tables, which take about budget bytes in a page. The caller frees the array, which owns them.
 *
 * "folded", "all"  a row for each frame, without and with those that are folded: graph, then depth, kind,
 * file, line, line_hash, category, seconds, self_seconds and ready_seconds as in tables/flame.h, then the
 * labels of flame-labels.h "categories"     category, color, ink and hatch "graphs"         graph, seconds
 * and repetitions, and in graphs how many there are with those left out */
GPtrArray *rls_flame_new_data(RlsDataset *dataset, gsize budget, GError **error);
