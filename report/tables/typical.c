/* The parts that make up a typical run of each workload and config. */
#include "report/tables/dataset-private.h"

/* "workers" or "ranks" for a numbered process, else its own name. */
#define KIND_SQL                                                                                             \
    "CASE WHEN process GLOB '*[Ww]orker*[0-9]*' THEN 'workers' WHEN process GLOB 'rank [0-9]*' THEN 'ranks'" \
    " ELSE ifnull(process, '') END"

/* A run tells something if any of its time has an operation, a category or a busy GPU. A calibration run
 * records only some of that. */
#define TELLS_SQL                                                                                   \
    "config NOT GLOB 'calibration_*' AND EXISTS (SELECT 1 FROM cells WHERE cells.part = c.part AND" \
    " (operation != '" RLS_NO_OPERATION "' OR category != '" RLS_UNTRACED "' OR resource GLOB '*GPU'))"

static const char script[] =
    "CREATE TEMP TABLE IF NOT EXISTS typical AS"
    " WITH counted AS MATERIALIZED (SELECT *, " KIND_SQL " AS kind, " TELLS_SQL " AS tells FROM chosen c"
    "  WHERE " RLS_IS_COUNTED_SQL "),"
    " told AS MATERIALIZED (SELECT * FROM counted WHERE run_id IN (SELECT run_id FROM counted WHERE tells)"
    "  OR NOT EXISTS (SELECT 1 FROM counted WHERE tells)),"
    " crews AS MATERIALIZED (SELECT run_id, kind, workload, config, min(position) AS first, min(process) AS "
    "name,"
    "  count(DISTINCT ifnull(machine, '') || '/' || ifnull(process, '')) AS members FROM told GROUP BY "
    "run_id, kind),"
    " bars AS MATERIALIZED (SELECT workload, config, kind, min(first) AS bar, count(*) AS repetitions,"
    "  iif(max(members) = 1 AND min(name) = max(name), min(name), kind) AS label FROM crews"
    "  GROUP BY workload, config, kind)"
    " SELECT told.*, bar, label, members, repetitions, 1.0 / members / repetitions AS weight"
    " FROM told JOIN crews USING(run_id, kind) JOIN bars USING(workload, config, kind);"
    /* A launcher can be the first process, and a worker the busiest. Typed timings have no process. */
    "CREATE TEMP TABLE IF NOT EXISTS driving AS SELECT * FROM typical WHERE format != 'timings'"
    " AND bar IN (SELECT bar FROM"
    " (SELECT bar, row_number() OVER (PARTITION BY workload, config"
    "  ORDER BY kind != 'ranks', NOT max(tells), kind = 'workers', bar) AS place FROM typical GROUP BY bar) "
    "WHERE place = 1)";

void rls_dataset_make_typical(RlsDataset *self)
{
    rls_db_script(self->db, script);
}

void rls_dataset_unchoose(RlsDataset *self)
{
    rls_db_script(self->db,
                  "DROP TABLE IF EXISTS temp.typical; DROP TABLE IF EXISTS temp.driving; DELETE FROM chosen");
    self->choice++;
}
