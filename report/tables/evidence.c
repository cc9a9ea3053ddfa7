#include <math.h>

#include "report/tables/dataset-private.h"
#include "report/tables/evidence-private.h"

typedef struct {
    RlsDataset *dataset;
    GArray *all;
    GHashTable *places; /* in all, from 1, by bar */
} Gathering;

/* The evidence that the row's first column names. */
static RlsEvidence *next(Gathering *self, sqlite3_stmt *row)
{
    while (rls_db_next(self->dataset->db, row)) {
        guint place =
            GPOINTER_TO_UINT(g_hash_table_lookup(self->places, GINT_TO_POINTER(sqlite3_column_int(row, 0))));
        if (place)
            return &g_array_index(self->all, RlsEvidence, place - 1);
    }
    return NULL;
}

static double seconds_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_double(row, column) / 1e9;
}

static void keep_larger(Gathering *self, RlsLargest *largest, sqlite3_stmt *row, int name, int value)
{
    if (seconds_at(row, value) > largest->seconds)
        *largest = (RlsLargest){rls_dataset_keep_text(self->dataset, row, name), seconds_at(row, value)};
}

static void gather_parts(Gathering *self)
{
    sqlite3_stmt *row = rls_db_query(
        self->dataset->db,
        "SELECT bar, workload, config, total(weight * wall_ns), total(weight * steps), total(weight * "
        "events),"
        " total(weight * gpu_busy_ns), total(weight * (gpu_busy_ns - gpu_compute_ns)),"
        " max(unit IN (SELECT unit FROM problems WHERE kind = 'launches-without-kernels' AND count >"
        "  (SELECT total(count) FROM kernels WHERE kernels.part = driving.part))),"
        " max(format GLOB 'rls*')"
        " FROM driving GROUP BY bar ORDER BY bar",
        "");
    while (rls_db_next(self->dataset->db, row)) {
        RlsEvidence evidence = {rls_dataset_keep_text(self->dataset, row, 1),
                                rls_dataset_keep_text(self->dataset, row, 2),
                                seconds_at(row, 3),
                                sqlite3_column_double(row, 4),
                                sqlite3_column_double(row, 5),
                                .has_gpu = seconds_at(row, 6) > 0,
                                .gpu_missed = sqlite3_column_int(row, 8),
                                .is_own = sqlite3_column_int(row, 9),
                                .gpu_busy = seconds_at(row, 6),
                                .exposed_communication = seconds_at(row, 7)};
        g_array_append_val(self->all, evidence);
        g_hash_table_insert(self->places, GINT_TO_POINTER(sqlite3_column_int(row, 0)),
                            GUINT_TO_POINTER(self->all->len));
    }
}

static void gather_cells(Gathering *self)
{
    sqlite3_stmt *row = rls_db_query(
        self->dataset->db,
        "WITH spent AS (SELECT bar, operation, category, resource, weight * ns AS ns, samples,"
        "  resource IN ('" RLS_CPU "', '" RLS_IDLE "') AS idle,"
        "  CASE WHEN " RLS_IS_INPUT_SQL " THEN 1 WHEN " RLS_IS_SIMULATION_SQL " THEN 2 ELSE 0 END AS purpose"
        "  FROM driving CROSS JOIN cells USING(part))"
        " SELECT bar, operation, total(ns), total(ns * (idle AND purpose = 1)), total(ns * (idle AND purpose "
        "= 2)),"
        "  total(ns * (resource = '" RLS_CPU "' AND purpose = 0)),"
        "  total(ns * (idle AND purpose = 0 AND category = '" RLS_BLOCKED "')),"
        "  total(ns * (category = '" RLS_GPU_WAIT "')), total(ns * (category = '" RLS_PYTHON
        "' AND purpose = 0)),"
        "  total(ns * (category = '" RLS_UNTRACED "' AND resource NOT GLOB '*GPU')), total(samples)"
        " FROM spent GROUP BY bar, operation",
        "");
    for (RlsEvidence *evidence; (evidence = next(self, row));) {
        gboolean named = !g_str_equal(rls_db_get_text(row, 1), RLS_NO_OPERATION);
        evidence->input += seconds_at(row, 3);
        evidence->simulation += seconds_at(row, 4);
        evidence->host += seconds_at(row, 5);
        evidence->blocked += seconds_at(row, 6);
        evidence->gpu_wait += seconds_at(row, 7);
        evidence->python += seconds_at(row, 8);
        evidence->unexplained += named ? 0 : seconds_at(row, 9);
        evidence->samples += sqlite3_column_double(row, 10);
        if (named)
            keep_larger(self, &evidence->operation, row, 1, 2);
        keep_larger(self, &evidence->host_operation, row, 1, 5);
        keep_larger(self, &evidence->wait_operation, row, 1, 7);
    }
    row = rls_db_query(self->dataset->db,
                       "SELECT bar, operation, category, total(weight * ns)"
                       " FROM driving CROSS JOIN cells USING(part) GROUP BY bar, operation, category",
                       "");
    for (RlsEvidence *evidence; (evidence = next(self, row));)
        if (g_strcmp0(rls_db_get_text(row, 1), evidence->operation.name) == 0)
            keep_larger(self, &evidence->category, row, 2, 3);
}

static void gather_kernels(Gathering *self)
{
    sqlite3_stmt *row = rls_db_query(self->dataset->db,
                                     "SELECT bar, kernel, total(weight * ns), total(weight * count) FROM "
                                     "driving CROSS JOIN kernels k USING(part)"
                                     " WHERE k.kind != 'collective' GROUP BY bar, kernel",
                                     "");
    for (RlsEvidence *evidence; (evidence = next(self, row));) {
        keep_larger(self, &evidence->kernel, row, 1, 2);
        evidence->kernel_seconds += seconds_at(row, 2);
        evidence->kernels += sqlite3_column_double(row, 3);
    }
}

/* Only workers that run beside the driver can be what it waits for. */
static void gather_workers(Gathering *self)
{
    sqlite3_stmt *row =
        rls_db_query(self->dataset->db,
                     "WITH drivers AS MATERIALIZED (SELECT bar, run_id, min(start_ns) AS first, max(end_ns) "
                     "AS last FROM driving"
                     "  WHERE kind != 'workers' GROUP BY run_id),"
                     " simulated AS (SELECT d.bar, total(ns) AS ns FROM typical t JOIN drivers d "
                     "USING(run_id) CROSS JOIN cells USING(part)"
                     "  WHERE kind = 'workers' AND ifnull(start_ns < last AND first < end_ns, 1) "
                     "AND " RLS_IS_SIMULATION_SQL "  GROUP BY run_id, machine, process)"
                     " SELECT bar, avg(ns) FROM simulated GROUP BY bar",
                     "");
    for (RlsEvidence *evidence; (evidence = next(self, row));)
        evidence->worker_simulation = seconds_at(row, 1);

    row = rls_db_query(
        self->dataset->db,
        "WITH spans AS (SELECT run_id, max(end_ns) - min(start_ns) AS span FROM typical GROUP BY run_id"
        "  HAVING count(DISTINCT kind) > 1)"
        " SELECT bar, label, avg(span) FROM driving JOIN spans USING(run_id) GROUP BY bar",
        "");
    for (RlsEvidence *evidence; (evidence = next(self, row));)
        if (evidence->total < seconds_at(row, 2) / 2)
            evidence->only_process = rls_dataset_keep_text(self->dataset, row, 1);
}

/* Ranks end a step together, so the slow one is that which waits least for the others. */
static void gather_ranks(Gathering *self)
{
    sqlite3_stmt *row = rls_db_query(
        self->dataset->db,
        "WITH ranks AS (SELECT bar, process, total(wall_ns) / count(DISTINCT run_id) AS wall,"
        "  total(wall_ns - ifnull(gpu_busy_ns - gpu_compute_ns, (SELECT total(ns) FROM cells WHERE "
        "cells.part = driving.part"
        "   AND (category = '" RLS_BLOCKED "' OR operation GLOB 'gloo:*')))) / count(DISTINCT run_id) AS own"
        "  FROM driving WHERE kind = 'ranks' GROUP BY bar, process)"
        " SELECT bar, process, own, wall, count(*) OVER (PARTITION BY bar) FROM ranks ORDER BY bar, own",
        "");
    for (RlsEvidence *evidence; (evidence = next(self, row)); evidence->ranks++) {
        keep_larger(self, &evidence->slowest_rank, row, 1, 2);
        evidence->longest_wall = fmax(evidence->longest_wall, seconds_at(row, 3));
        if ((int)evidence->ranks == (sqlite3_column_int(row, 4) - 1) / 2)
            evidence->median_rank = seconds_at(row, 2);
    }
}

GArray *rls_evidence_gather(RlsDataset *dataset)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    Gathering self = {dataset, g_array_new(FALSE, FALSE, sizeof(RlsEvidence)), places};
    rls_dataset_make_typical(dataset);
    gather_parts(&self);
    gather_cells(&self);
    gather_kernels(&self);
    gather_workers(&self);
    gather_ranks(&self);
    return self.all;
}
