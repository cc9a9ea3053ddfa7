/* Why the GPU was idle, and the communication that computation does not hide. */
#include "report/tables/dataset-private.h"

RlsTable *rls_make_gpu_idle(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(
        dataset, "gpu-idle",
        COLUMNS(RLS_PART_COLUMNS, TEXT("cause"), TEXT("operation"), SECONDS("seconds"), PERCENT("percent")),
        "SELECT " RLS_PART_SQL ", CASE"
        " WHEN " RLS_IS_INPUT_SQL " THEN 'data loading'"
        " WHEN " RLS_IS_SIMULATION_SQL " THEN 'simulation'"
        " WHEN category = '" RLS_CUDA "' THEN 'CUDA calls'"
        " WHEN category = '" RLS_GPU_WAIT "' THEN 'return from a sync'"
        " WHEN category = '" RLS_BLOCKED "' THEN 'host blocked'"
        " WHEN category = '" RLS_UNTRACED "' THEN 'untraced host work'"
        " ELSE category || ' on the host' END AS cause, operation, total(ns) AS idle, 100.0 * total(ns) / "
        "wall_ns" OF_PARTS(
            "cells") " WHERE shown AND gpu_busy_ns NOT NULL AND resource IN ('" RLS_CPU "', '" RLS_IDLE "')"
                     " GROUP BY position, cause, operation ORDER BY position, idle DESC, cause, operation");
}

RlsTable *rls_make_communication(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(
        dataset, "communication",
        COLUMNS(RLS_PART_COLUMNS, INTEGER("collectives"), SECONDS("summed_seconds"),
                SECONDS("exposed_seconds"), PERCENT("exposed_percent")),
        "SELECT " RLS_PART_SQL ", sum(count), total(ns), gpu_busy_ns - gpu_compute_ns,"
        " 100.0 * (gpu_busy_ns - gpu_compute_ns) / wall_ns" OF_PARTS(
            "kernels") " WHERE shown AND kind = 'collective' GROUP BY position ORDER BY position");
}
