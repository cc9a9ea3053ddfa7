#include "report/top/snapshot.h"

#include "common/format.h"

static int compare_processes(gconstpointer first, gconstpointer second)
{
    const RlsWatchedProcess *a = first, *b = second;
    return rls_compare_natural(a->state->name, b->state->name);
}

RlsSnapshot *rls_snapshot_new(const RlsWatchedRun *run)
{
    RlsSnapshot *self = g_new(RlsSnapshot, 1);
    *self = (RlsSnapshot){run, g_array_new(FALSE, FALSE, sizeof(RlsWatchedProcess)), rls_summary_new(),
                          .numbers = g_ptr_array_new_with_free_func((GDestroyNotify)rls_file_stacks_free)};
    self->stacks = rls_stacks_new(self->texts);
    for (guint i = 0; i < run->hosts->len; i++) {
        const RlsWatchedHost *host = run->hosts->pdata[i];
        if (!host->state)
            continue;
        RlsFileStacks *numbers = rls_file_stacks_new(self->texts, self->stacks);
        g_ptr_array_add(self->numbers, numbers);
        if (host->state->stacks)
            rls_file_stacks_define(numbers, host->state->stacks);
        for (gsize j = 0; j < host->state->n_processes; j++)
            g_array_append_vals(self->processes,
                                &(RlsWatchedProcess){host->state->processes[j], host, numbers}, 1);
    }
    g_array_sort(self->processes, compare_processes);
    self->spots = rls_spots_new(self->texts, self->stacks);
    return self;
}

void rls_snapshot_free(RlsSnapshot *self)
{
    rls_spots_free(self->spots);
    g_ptr_array_unref(self->numbers);
    rls_stacks_free(self->stacks);
    rls_summary_free(self->texts);
    g_array_unref(self->processes);
    g_free(self);
}

guint32 rls_watched_process_find_stack(const RlsWatchedProcess *self, guint32 number)
{
    guint32 stack;
    rls_file_stacks_find(self->numbers, number, &stack);
    return stack;
}

gboolean rls_watched_process_has_mode(const RlsWatchedProcess *self, const char *mode)
{
    return g_str_equal(self->state->mode, mode);
}
