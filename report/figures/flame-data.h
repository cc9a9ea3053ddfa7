/* What a web page needs to draw flame graphs itself, at any zoom. templates/flame.js reads it. */
#pragma once

#include "report/tables/dataset.h"

/* Six tables, of which the frames take about budget bytes in a page. The caller frees the array, which owns
 * them.
 *
 * - "folded" and "all" have a row for each frame, without and with those that are folded: graph, then depth,
 *   kind, file, line, line_hash, category, seconds, self_seconds and ready_seconds as in tables/flame.h, then
 *   the labels of flame-labels.h.
 * - "categories" has category, color, ink and hatch.
 * - "graphs" has graph, seconds and repetitions, and in graphs how many there are with those left out.
 * - "folded-history" and "all-history" are described in flame-history.h. */
GPtrArray *rls_flame_new_data(RlsDataset *dataset, gsize budget, GError **error);
