#include "plot_index/readers/rls/loop.h"

gboolean rls_progress_is_advance(const Rls__Trace__Progress *first, const Rls__Trace__Progress *last)
{
    return first && last && last->steps > first->steps && last->time_ns > first->time_ns;
}

gboolean rls_loop_find(const Rls__Trace__Status *status, gint64 *start, gint64 *end)
{
    *start = status->first_operation_ns;
    *end = status->last_operation_ns;
    gboolean has_operations = *end > 0;
    if (!rls_progress_is_advance(status->first_progress, status->last_progress))
        return has_operations;
    /* A loop that reports only after each step began before its first report, and one that reports only
     * before each goes on after its last. */
    const Rls__Trace__Progress *first = status->first_progress, *last = status->last_progress;
    *start = has_operations && first->steps > 0 ? MIN(*start, first->time_ns) : first->time_ns;
    *end = last->steps < last->total_steps ? MAX(*end, last->time_ns) : last->time_ns;
    return TRUE;
}
