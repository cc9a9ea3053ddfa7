/* Takes the calibrated cost of recording out of a run's cells. */
#pragma once

#include "plot_index/model/vocabulary.h"
#include "plot_index/store/db.h"

/* clang-format off */
/* Of two layers, the one that comes later here is taken for the caller. */
#define RLS_DEPTH_SQL(category) \
    "instr('/" RLS_SIMULATOR "/" RLS_NATIVE "/" RLS_PYTHON "/" RLS_UNTRACED "/', '/' || " category " || '/')"
#define RLS_IS_RETURN_SQL RLS_DEPTH_SQL("target") " > " RLS_DEPTH_SQL("source")
#define RLS_OPERATION_EDGES_SQL(operation) \
    "SELECT 'operations' AS kind, NULL AS call, 'Operations' AS source, " operation " AS operation," \
    " '" RLS_PYTHON "' AS category, count / 2.0 AS events FROM operations WHERE part = ?1"
/* The calls of a thread without operations are shared among the operations as their CUDA time is. */
#define RLS_CUDA_SHARES_SQL \
    "(SELECT operation, total(ns) / sum(total(ns)) OVER () AS share FROM cells" \
    " WHERE part = ?1 AND category = '" RLS_CUDA "' GROUP BY operation)"

/* The events of part ?1 that cost something to record, with a SELECT for each kind of cost. Columns: kind,
 * call (a narrower kind, which may have a cost of its own), source (its name in the correction table), operation and category (where the time went), events.
 *
 * An operation is paid for half inside and half in its parent. A call between layers is two transitions,
 * paid for by the caller. A CUDA call pays for itself. */
#define RLS_COSTLY_EVENTS_SQL \
    "(" RLS_OPERATION_EDGES_SQL("operation") \
    " UNION ALL " RLS_OPERATION_EDGES_SQL("ifnull(parent, '" RLS_NO_OPERATION "')") \
    " UNION ALL SELECT 'hooks', NULL, iif(" RLS_IS_RETURN_SQL ", source, target) || ' calls', operation," \
    "  iif(" RLS_IS_RETURN_SQL ", target, source), count / 2.0 FROM transitions WHERE part = ?1" \
    "  AND '" RLS_CUDA "' NOT IN (source, target) AND '" RLS_GPU_WAIT "' NOT IN (source, target)" \
    " UNION ALL SELECT 'cuda', function, 'CUDA calls', ifnull(shares.operation, functions.operation)," \
    "  '" RLS_CUDA "', count * ifnull(share, 1) FROM functions LEFT JOIN " RLS_CUDA_SHARES_SQL " shares" \
    "  ON thread NOT IN (SELECT thread FROM operations WHERE part = ?1)" \
    "  WHERE part = ?1 AND category IN ('" RLS_CUDA "', '" RLS_GPU_WAIT "'))"
/* clang-format on */

/* Sets corrected_ns in the cells of every run that has costs, and lists in the table "deductions" what each
 * source of overhead gave up. A cell gives no more than it has. */
void rls_correct_cells(RlsDb *db);
