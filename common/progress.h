/* A bar on standard error, shown only on a terminal and only once the work has taken a while. */
#pragma once

#include <glib.h>

typedef struct {
    const char *verb; /* "reading" */
    guint total;
    gint64 next_draw;
    gboolean visible;
} RlsProgress;

/* Returns whether it may be shown. */
gboolean rls_progress_start(RlsProgress *self, const char *verb, guint total);
/* more is how much of the unfinished items is done, counted in items. */
void rls_progress_show(RlsProgress *self, guint done, double more);
/* Before a message, and at the end. */
void rls_progress_hide(RlsProgress *self);
