#include "plot_index/readers/rls/hang.h"

#include "plot_index/model/frame-names.h"
#include "plot_index/model/stack-spots.h"
#include "plot_index/model/stack-waits.h"
#include "plot_index/readers/rls/file-stacks.h"

#define MAX_THREADS 4096

/* A text that would be too long keeps its innermost frames. */
static const char *print_stack(const RlsStacks *stacks, guint32 stack, RlsSummary *summary)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; stack; stack = rls_stacks_get_caller(stacks, stack)) {
        const RlsStackFrame *frame = rls_stacks_get_frame(stacks, stack);
        const char *printed = rls_frame_print(frame, frame->line, summary);
        gboolean fits = text->len + strlen(printed) + sizeof RLS_FRAMES_LEFT_OUT + 2 < RLS_MAX_NAME_BYTES;
        g_string_prepend(g_string_prepend(text, text->len ? ";" : ""), fits ? printed : RLS_FRAMES_LEFT_OUT);
        if (!fits)
            break;
    }
    return text->len ? rls_summary_text(summary, text->str) : NULL;
}

static const char *name_thread(const Rls__Trace__ThreadState *thread, RlsSummary *summary)
{
    return *thread->name ? rls_summary_text(summary, thread->name)
                         : rls_summary_printf(summary, "thread %u", thread->system_id);
}

void rls_hang_add_rows(RlsPart *part, RlsSummary *summary, const Rls__Trace__Batch *batch,
                       gboolean is_cut_off)
{
    const Rls__Trace__Hang *hang = batch->hang;
    if (hang->is_over || hang->since_ns <= 0 || hang->since_ns > batch->written_ns)
        return;
    g_autoptr(RlsStacks) stacks = rls_stacks_new(summary);
    g_autoptr(RlsFileStacks) numbers = rls_file_stacks_new(summary, stacks);
    if (hang->stacks)
        rls_file_stacks_define(numbers, hang->stacks);
    g_autoptr(RlsSpots) spots = rls_spots_new(summary, stacks);
    for (gsize i = 0; i < MIN(hang->n_threads, MAX_THREADS) && !summary->excess; i++) {
        const Rls__Trace__ThreadState *thread = hang->threads[i];
        guint32 stack;
        rls_file_stacks_find(numbers, thread->stack, &stack);
        /* A line that only calls the whole training says less than the library's function below it. */
        RlsSpot spot = rls_spots_find(spots, stack, FALSE);
        const char *state = thread->is_stopped ? "stopped"
                            : thread->is_waiting
                                ? rls_stack_refine_wait(stacks, stack, rls_wait_get_name(thread->cause))
                                : "running";
        RLS_PART_ADD(
            part, RLS_ROWS_HUNG_THREADS, RlsHungThread, hang->since_ns, batch->written_ns,
            MAX(hang->steps, 0), hang->total_steps > 0 ? hang->total_steps : RLS_UNKNOWN, hang->is_busy != 0,
            hang->reports_progress != 0, is_cut_off, name_thread(thread, summary), thread->is_lead != 0,
            state, *thread->operation ? rls_summary_text(summary, thread->operation) : NULL,
            spot.own ? spot.own->file : NULL, spot.own && spot.own->line ? spot.own->line : RLS_UNKNOWN,
            spot.name, spot.callee, print_stack(stacks, stack, summary));
    }
}
