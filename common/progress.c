#include "common/progress.h"

#include <stdio.h>
#include <unistd.h>

enum {
    WIDTH = 24,
    PATIENCE_US = 500000,
    PERIOD_US = 100000
};

gboolean rls_progress_start(RlsProgress *self, const char *verb, guint total)
{
    gboolean wanted = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    *self = (RlsProgress){verb, MAX(total, 1), wanted ? g_get_monotonic_time() + PATIENCE_US : G_MAXINT64};
    return wanted;
}

void rls_progress_show(RlsProgress *self, guint done, double more)
{
    gint64 now = g_get_monotonic_time();
    if (now < self->next_draw)
        return;
    self->next_draw = now + PERIOD_US;
    self->visible = TRUE;
    char bar[WIDTH + 1] = "";
    for (guint i = 0; i < WIDTH; i++)
        bar[i] = (i + 1.0) * self->total <= (done + more) * WIDTH ? '#' : '.';
    fprintf(stderr, "\r%s [%s] %u/%u\033[K", self->verb, bar, done, self->total);
}

void rls_progress_hide(RlsProgress *self)
{
    if (self->visible)
        fputs("\r\033[K", stderr);
    self->visible = FALSE;
}
