/* Turns the frames of one trace into those of a shorter trace with the same totals, in which summaries stand
 * for the events. The collector does this past --keep-events, and the reader with a large file, so that it
 * takes little memory and never reads the same events twice. */
#pragma once

#include "plot_index/readers/rls/frames.h"

typedef struct RlsSummariser RlsSummariser;

typedef struct {
    const char *path;
    const Rls__Trace__Header *header;
    gint64 start_ns; /* of the file */
    gint64 from_ns;  /* the events before this time are left as they are, and are never given to it */
    /* The events will be in no file. Then summaries are small and come about once a minute, and the events
     * around the slowest steps are kept. Otherwise they are as detailed as a part, and come only when they
     * have to. */
    gboolean discards;
    /* The process uses a GPU, so the first seconds are left as they are too: they tell what launched later
     * work. */
    gboolean warms_up;
    /* Gets the new trace's frames, in order. */
    void (*write)(const RlsHeldFrame *frame, gpointer data);
    gpointer data;
} RlsSummariserSetup;

RlsSummariser *rls_summariser_new(const RlsSummariserSetup *setup);
void rls_summariser_free(RlsSummariser *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsSummariser, rls_summariser_free)

/* Takes the frame, which is not the header's. FALSE once it has met what cannot be summarised: then finish
 * it. */
gboolean rls_summariser_add(RlsSummariser *self, RlsHeldFrame *frame);
/* Summarises all up to the latest status, without waiting for what may still come, and writes that. */
void rls_summariser_catch_up(RlsSummariser *self);
/* Writes what it has summarised. */
void rls_summariser_flush(RlsSummariser *self);
/* How many of the last frames that it was given are not summarised yet. */
guint rls_summariser_count_waiting(const RlsSummariser *self);
/* Writes all that it has, the last seconds as they are. */
void rls_summariser_finish(RlsSummariser *self);
/* Says that frames which it wrote may be lost, so that the next summary needs none of them. */
void rls_summariser_define_again(RlsSummariser *self);
