/* The tables that are the index's own rows under their parts' names. */
#include "report/tables/dataset-private.h"

/* Adds a column for each key of the chosen runs' metadata, numeric where all its values are. */
static RlsTable *query_with_metadata(RlsDataset *dataset, const char *name, const RlsColumn *fixed,
                                     const char *select, const char *from)
{
    g_autoptr(GArray) columns = g_array_new(TRUE, FALSE, sizeof(RlsColumn));
    g_autoptr(GStringChunk) names = g_string_chunk_new(256);
    for (; fixed->name; fixed++)
        g_array_append_vals(columns, fixed, 1);
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, select);
    sqlite3_stmt *row =
        rls_db_query(dataset->db,
                     "SELECT key, name, max(typeof(value)) FROM run_metadata JOIN metadata_columns USING(key)"
                     " WHERE run_id IN (SELECT run_id FROM chosen) GROUP BY key",
                     "");
    while (rls_db_next(dataset->db, row)) {
        const char *widest = rls_db_get_text(row, 2); /* "integer" < "real" < "text" */
        RlsColumn column = {g_string_chunk_insert(names, rls_db_get_text(row, 1)),
                            *widest == 'i'   ? RLS_TYPE_INTEGER
                            : *widest == 'r' ? RLS_TYPE_REAL
                                             : RLS_TYPE_TEXT};
        g_array_append_val(columns, column);
        sqlite3_str_appendf(sql, ", (SELECT value FROM run_metadata WHERE run_id = c.run_id AND key = %Q)",
                            rls_db_get_text(row, 0));
    }
    sqlite3_str_appendall(sql, from);
    RlsTable *table = rls_dataset_query(dataset, name, (RlsColumn *)columns->data, sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    return table;
}

RlsTable *rls_make_runs(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    g_autofree char *role = rls_store_dup_column_name(dataset->db, "role");
    g_autofree char *title = rls_store_dup_column_name(dataset->db, "title");
    g_autofree char *rank = rls_store_dup_column_name(dataset->db, "rank");
    return query_with_metadata(
        dataset, "runs",
        COLUMNS(RLS_PART_COLUMNS, TEXT("format"), TEXT("status"), SECONDS("wall_seconds"),
                SECONDS("gpu_busy_seconds"), SECONDS("gpu_compute_seconds"), INTEGER("steps"),
                INTEGER("events"), TEXT(role), TEXT(title), INTEGER(rank)),
        "SELECT " RLS_PART_SQL
        ", format, status, wall_ns, gpu_busy_ns, gpu_compute_ns, steps, events, role, title, rank",
        " FROM chosen c WHERE shown ORDER BY position");
}

RlsTable *rls_make_breakdown(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return query_with_metadata(
        dataset, "breakdown",
        COLUMNS(RLS_PART_COLUMNS, TEXT("operation"), TEXT("category"), TEXT("resource"), SECONDS("seconds"),
                PERCENT("percent"), SECONDS("corrected_seconds"), INTEGER("samples")),
        "SELECT " RLS_PART_SQL
        ", operation, category, resource, ns, 100.0 * ns / wall_ns, corrected_ns, samples",
        OF_PARTS("cells") " WHERE shown ORDER BY position, ns DESC, operation, category, resource");
}

RlsTable *rls_make_operations(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(
        dataset, "operations",
        COLUMNS(RLS_PART_COLUMNS, TEXT("thread"), TEXT("operation"), TEXT("parent"), INTEGER("count"),
                SECONDS("seconds"), SECONDS("self_seconds"), SECONDS("p50_seconds"), SECONDS("p99_seconds"),
                SECONDS("gpu_seconds")),
        "SELECT " RLS_PART_SQL
        ", thread, operation, parent, count, ns, self_ns, p50_ns, p99_ns, gpu_ns" OF_PARTS(
            "operations") " WHERE shown ORDER BY position, ns DESC, r.id");
}

RlsTable *rls_make_kernels(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(dataset, "kernels",
                             COLUMNS(RLS_PART_COLUMNS, TEXT("device"), TEXT("operation"), TEXT("kernel"),
                                     TEXT("kind"), INTEGER("count"), SECONDS("seconds")),
                             "SELECT " RLS_PART_SQL
                             ", device, operation, kernel, kind, sum(count), total(ns) AS ns" OF_PARTS(
                                 "kernels") " WHERE shown GROUP BY position, device, operation, kernel, kind "
                                            "ORDER BY position, ns DESC, kernel, operation, device");
}

RlsTable *rls_make_steps(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(
        dataset, "steps",
        COLUMNS(RLS_PART_COLUMNS, INTEGER("step"), SECONDS("seconds"), SECONDS("gpu_busy_seconds")),
        "SELECT " RLS_PART_SQL
        ", step, ns, r.gpu_busy_ns" OF_PARTS("steps") " WHERE shown ORDER BY position, r.id");
}

RlsTable *rls_make_transitions(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(dataset, "transitions",
                             COLUMNS(RLS_PART_COLUMNS, TEXT("operation"), TEXT("from_category"),
                                     TEXT("to_category"), INTEGER("count")),
                             "SELECT " RLS_PART_SQL ", operation, source, target, count" OF_PARTS(
                                 "transitions") " WHERE shown ORDER BY position, count DESC, r.id");
}

RlsTable *rls_make_functions(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(
        dataset, "functions",
        COLUMNS(RLS_PART_COLUMNS, TEXT("thread"), TEXT("operation"), TEXT("function"), TEXT("category"),
                INTEGER("count"), SECONDS("seconds"), SECONDS("self_seconds")),
        "SELECT " RLS_PART_SQL ", thread, operation, function, category, count, ns, self_ns" OF_PARTS(
            "functions") " WHERE shown ORDER BY position, self_ns DESC, r.id");
}

RlsTable *rls_make_utilization(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(dataset, "utilization",
                             COLUMNS(TEXT("run"), TEXT("machine"), TEXT("device"), SECONDS("time"),
                                     PERCENT("percent"), INTEGER("memory_bytes"), INTEGER("pss_bytes"),
                                     INTEGER("memory_limit_bytes"), {"cores", RLS_TYPE_REAL},
                                     {"watts", RLS_TYPE_REAL}, TEXT("uuid")),
                             "SELECT run, r.machine, device, time_ns, percent, memory_bytes, pss_bytes,"
                             " memory_limit_bytes, cores, watts, uuid" OF_PARTS(
                                 "utilization") " ORDER BY run_id, r.machine, device, time_ns");
}

RlsTable *rls_make_artifacts(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(dataset, "artifacts",
                             COLUMNS(RLS_PART_COLUMNS, TEXT("overlap_type"), TEXT("resource_overlap"),
                                     TEXT("operation"), TEXT("device"), TEXT("path")),
                             "SELECT " RLS_PART_SQL
                             ", overlap_type, resource_overlap, operation, device, r.path" OF_PARTS(
                                 "artifacts") " ORDER BY position, r.id");
}

RlsTable *rls_make_problems(RlsDataset *dataset, G_GNUC_UNUSED GError **error)
{
    return rls_dataset_query(
        dataset, "problems",
        COLUMNS(TEXT("file"), TEXT("place"), TEXT("kind"), INTEGER("count"), TEXT("message")),
        "SELECT file, place, kind, count, message FROM chosen_problems ORDER BY kind != 'unusable', file, "
        "id");
}
