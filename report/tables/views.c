#include "report/tables/views.h"

#include "report/tables/dataset-private.h"

#define REAL(name)          \
    {                       \
        name, RLS_TYPE_REAL \
    }
#define TYPICAL_COLUMNS(...) \
    COLUMNS(TEXT("workload"), TEXT("config"), TEXT("process"), __VA_ARGS__, INTEGER("repetitions"))
#define TYPICAL_SQL(values, table)                                                             \
    "SELECT workload, config, label, " values ", repetitions FROM typical c CROSS JOIN " table \
    " r USING(part)"

static RlsTable *query(RlsDataset *self, const char *name, const RlsColumn *columns, const char *sql,
                       GError **error)
{
    g_autoptr(RlsTable) table = rls_dataset_query(self, name, columns, sql);
    return rls_db_check(self->db, error) ? g_steal_pointer(&table) : NULL;
}

#define KERNEL_COLUMNS TEXT("kind"), TEXT("operation"), TEXT("kernel"), REAL("count"), SECONDS("seconds")
#define KERNELS_SQL(keys)                                                                     \
    TYPICAL_SQL(keys ", total(weight * count), round(total(weight * ns)) AS mean", "kernels") \
    " WHERE admits('device', device) GROUP BY bar, " keys " ORDER BY bar, mean DESC"

RlsTable *rls_dataset_new_mean_kernels(RlsDataset *self, gboolean by_device, GError **error)
{
    rls_dataset_make_typical(self);
    if (by_device)
        return query(self, "kernels", TYPICAL_COLUMNS(TEXT("device"), KERNEL_COLUMNS),
                     KERNELS_SQL("device, r.kind, operation, kernel"), error);
    return query(self, "kernels", TYPICAL_COLUMNS(KERNEL_COLUMNS), KERNELS_SQL("r.kind, operation, kernel"),
                 error);
}

RlsTable *rls_dataset_new_mean_functions(RlsDataset *self, GError **error)
{
    static const char sql[] =
        TYPICAL_SQL("operation, category, function, sum(weight * count), round(sum(weight * ns)),"
                    " round(sum(weight * self_ns)) AS mean",
                    "functions") " WHERE admits('thread', thread) GROUP BY bar, operation, category, "
                                 "function ORDER BY bar, mean DESC";
    rls_dataset_make_typical(self);
    return query(self, "functions",
                 TYPICAL_COLUMNS(TEXT("operation"), TEXT("category"), TEXT("function"), REAL("count"),
                                 SECONDS("seconds"), SECONDS("self_seconds")),
                 sql, error);
}

/* How deep a category lies. The user's own are beside Backend and Simulator. */
#define DEPTH_SQL(category)                                                                           \
    "CASE " category " WHEN '" RLS_PYTHON "' THEN 0 WHEN '" RLS_UNTRACED "' THEN 0 WHEN '" RLS_NATIVE \
    "' THEN 1"                                                                                        \
    " WHEN '" RLS_CUDA "' THEN 3 WHEN '" RLS_GPU_WAIT "' THEN 3 WHEN '" RLS_BLOCKED "' THEN NULL ELSE 2 END"

RlsTable *rls_dataset_new_mean_calls(RlsDataset *self, GError **error)
{
    /* clang-format off */
    static const char sql[] =
        "WITH sizes AS MATERIALIZED (SELECT bar, sum(weight * steps) AS step_count FROM typical GROUP BY bar) "
        TYPICAL_SQL("operation, target, total(weight * count) AS mean, total(weight * count) / step_count",
                    "transitions")
        " JOIN sizes USING(bar) WHERE " DEPTH_SQL("target") " >= max(1, " DEPTH_SQL("source") ")"
        " AND admits('category', target) GROUP BY bar, operation, target ORDER BY bar, mean DESC";
    /* clang-format on */
    rls_dataset_make_typical(self);
    return query(self, "transitions",
                 TYPICAL_COLUMNS(TEXT("operation"), TEXT("to_category"), REAL("count"), REAL("per_step")),
                 sql, error);
}

RlsTable *rls_dataset_new_mean_steps(RlsDataset *self, GError **error)
{
    static const char sql[] = TYPICAL_SQL("step, round(avg(ns)), min(ns), max(ns), round(avg(r.gpu_busy_ns))",
                                          "steps") " GROUP BY bar, step ORDER BY bar, step";
    rls_dataset_make_typical(self);
    return query(self, "steps",
                 TYPICAL_COLUMNS(INTEGER("step"), SECONDS("seconds"), SECONDS("least_seconds"),
                                 SECONDS("most_seconds"), SECONDS("gpu_busy_seconds")),
                 sql, error);
}

RlsTable *rls_dataset_new_samples(RlsDataset *self, gboolean whole, GError **error)
{
    g_autofree char *sql = g_strdup_printf(
        "WITH origins AS MATERIALIZED (SELECT run_id, min(start_ns) AS origin FROM named_parts"
        "  WHERE shown AND wall_ns NOT NULL GROUP BY run_id),"
        " spans AS MATERIALIZED (SELECT run_id, min(start_ns) AS opens, max(end_ns) AS closes FROM chosen c"
        "  WHERE %s GROUP BY run_id),"
        " samples AS MATERIALIZED (SELECT run_id, workload, config, run, r.machine, device, time_ns, percent,"
        "  memory_bytes, ifnull(time_ns BETWEEN opens AND closes, 0) AS inside" OF_PARTS(
            "utilization") "  LEFT JOIN spans USING(run_id) WHERE percent NOT NULL),"
                           " clocks AS MATERIALIZED (SELECT run_id, max(inside) AS agree, min(time_ns) AS "
                           "first FROM samples GROUP BY run_id)"
                           " SELECT workload, config, run, machine, device, time_ns - iif(agree, origin, "
                           "first), percent, memory_bytes"
                           " FROM samples JOIN clocks USING(run_id) LEFT JOIN origins USING(run_id) WHERE "
                           "inside OR NOT agree"
                           " ORDER BY run_id, length(machine), machine, length(device), device, time_ns",
        whole ? "shown" : RLS_IS_COUNTED_SQL);
    return query(self, "utilization",
                 COLUMNS(TEXT("workload"), TEXT("config"), TEXT("run"), TEXT("machine"), TEXT("device"),
                         SECONDS("seconds"), PERCENT("percent"), INTEGER("memory_bytes")),
                 sql, error);
}
