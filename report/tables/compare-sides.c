/* Reads the sides of a comparison from the index. */
#include <math.h>

#include "report/tables/compare-private.h"
#include "report/tables/dataset-private.h"
#include "report/tables/step-pace.h"

static double get_seconds(sqlite3_stmt *row, const char *column)
{
    return fmax(rls_db_real(row, column), 0) / 1e9;
}

static RlsSideRun average(const GArray *runs)
{
    RlsSideRun mean = {.step_unit = "", .is_alone = TRUE};
    gboolean has_steps = TRUE;
    for (guint i = 0; i < runs->len; i++) {
        const RlsSideRun *run = &g_array_index(runs, RlsSideRun, i);
        mean.total += run->total / runs->len;
        mean.steps += run->steps / runs->len;
        mean.in_steps += run->in_steps / runs->len;
        mean.after_steps += run->after_steps / runs->len;
        mean.coreless += run->coreless / runs->len;
        mean.coreless_after += run->coreless_after / runs->len;
        mean.is_alone &= run->is_alone;
        mean.planned_steps = i == 0 || run->planned_steps == mean.planned_steps ? run->planned_steps : 0;
        has_steps &=
            run->steps > 0 && (!*mean.step_unit || !*run->step_unit || run->step_unit == mean.step_unit);
        mean.step_unit = *run->step_unit ? run->step_unit : mean.step_unit;
    }
    mean.steps = has_steps ? mean.steps : 0;
    return mean;
}

static void load_runs(RlsSide *side, gint64 config_id)
{
    RlsDataset *dataset = side->dataset;
    side->runs = g_array_new(FALSE, FALSE, sizeof(RlsSideRun));
    for (sqlite3_stmt *row = rls_dataset_query(dataset, "side-runs", "i", config_id);
         rls_db_next(dataset->db, row);) {
        RlsSideRun run = {rls_db_integer(row, "run_id"),
                          get_seconds(row, "total_ns"),
                          fmax(rls_db_real(row, "steps"), 0),
                          fmax(rls_db_real(row, "planned_steps"), 0),
                          rls_dataset_keep_text(dataset, row, "step_unit"),
                          get_seconds(row, "in_steps_ns"),
                          get_seconds(row, "after_steps_ns"),
                          get_seconds(row, "coreless_ns"),
                          get_seconds(row, "coreless_after_ns"),
                          rls_db_flag(row, "is_alone")};
        run.coreless_after = fmin(run.coreless_after, run.after_steps);
        g_array_append_val(side->runs, run);
    }
    side->mean = average(side->runs);
}

static void side_clear(gpointer side)
{
    g_array_unref(((RlsSide *)side)->runs);
}

GArray *rls_sides_load(RlsDataset *dataset, GError **error)
{
    g_autoptr(GArray) sides = g_array_new(FALSE, FALSE, sizeof(RlsSide));
    g_array_set_clear_func(sides, side_clear);
    for (sqlite3_stmt *row = rls_dataset_query(dataset, "sides", ""); rls_db_next(dataset->db, row);) {
        RlsSide side = {dataset,
                        rls_dataset_keep_text(dataset, row, "workload"),
                        rls_dataset_keep_text(dataset, row, "config"),
                        rls_dataset_keep_text(dataset, row, "failed_run"),
                        rls_dataset_keep_text(dataset, row, "failure"),
                        rls_dataset_keep_text(dataset, row, "unusable_file"),
                        rls_dataset_keep_text(dataset, row, "problem"),
                        rls_db_integer(row, "start_ns"),
                        MAX(0, rls_db_integer(row, "bar"))};
        load_runs(&side, rls_db_integer(row, "config_id"));
        g_array_append_val(sides, side);
    }
    return rls_db_check(dataset->db, error) ? g_steal_pointer(&sides) : NULL;
}

GArray *rls_side_load_paces(const RlsSide *self, gboolean without_coreless)
{
    GArray *paces = g_array_new(FALSE, FALSE, sizeof(RlsPaceRow));
    sqlite3_stmt *row =
        rls_dataset_query(self->dataset, "side-steps", "i", g_array_index(self->runs, RlsSideRun, 0).id);
    while (rls_db_next(self->dataset->db, row)) {
        RlsPaceRow pace = {(guint)rls_db_integer(row, "process"), rls_db_real(row, "count"),
                           get_seconds(row, "ns") - (without_coreless ? get_seconds(row, "ready_ns") : 0)};
        g_array_append_val(paces, pace);
    }
    return paces;
}
