#include <math.h>

#include "plot_index/model/times.h"
#include "plot_index/readers/profiles/profile-private.h"
#include "plot_index/readers/sagemaker/sagemaker.h"

RlsPart *rls_profile_add_part(RlsSummary *summary, const char *path, const char *format)
{
    RlsPart *part = rls_summary_add_part(summary, path, format, RLS_GRADE_RAW, RLS_GROUP_FILE);
    part->process = RLS_MAIN_PROCESS;
    part->phase = RLS_TRAINING;
    RLS_PART_ADD(part, RLS_ROWS_ARTIFACTS, RlsArtifact, .path = part->path);
    rls_sagemaker_place_profile(part, summary);
    return part;
}

void rls_profile_finish_part(RlsPart *part, gint64 samples)
{
    static const char *const categories[] = {RLS_BACKEND, RLS_NATIVE, RLS_PYTHON, RLS_BLOCKED};
    const GArray *functions = part->rows[RLS_ROWS_FUNCTIONS];
    gint64 times[G_N_ELEMENTS(categories)] = {0}, sum = 0;
    for (guint i = 0; functions && i < functions->len; i++) {
        const RlsFunction *function = &g_array_index(functions, RlsFunction, i);
        gint64 own = CLAMP(function->self_ns, 0, RLS_TIME_LIMIT - sum);
        for (guint j = 0; j < G_N_ELEMENTS(categories); j++)
            times[j] += g_str_equal(function->category, categories[j]) ? own : 0;
        sum += own;
    }
    for (guint i = 0; i < G_N_ELEMENTS(categories); i++)
        if (times[i] > 0)
            RLS_PART_ADD(part, RLS_ROWS_CELLS, RlsCell, RLS_NO_OPERATION, categories[i],
                         rls_category_get_resource(categories[i], FALSE), times[i], RLS_UNKNOWN,
                         samples < 0 ? RLS_UNKNOWN
                                     : MAX(llround((double)samples * ((double)times[i] / (double)sum)), 1));

    /* A profiler's clock can run a little ahead of the bounds that were noted around it. */
    gint64 wall = MAX(part->wall_ns, sum);
    if (wall > sum)
        rls_part_set_untraced(part, wall - sum);
    part->wall_ns = wall;
    if (part->start_ns != RLS_UNKNOWN)
        part->end_ns = part->start_ns + wall;
}
