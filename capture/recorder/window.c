#include "capture/recorder/window.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/recorder/environment.h"
#include "capture/recorder/place.h"

int64_t rls_window_start_ns, rls_window_end_ns;

static char mark[PATH_MAX];
static pid_t holder;

static int64_t read_time(const char *variable)
{
    const char *text = getenv(variable);
    int64_t ns = text ? strtoll(text, NULL, 10) : 0;
    return ns > 0 ? ns : 0;
}

void rls_window_read_environment(void)
{
    rls_window_start_ns = read_time(RLS_ENV_WINDOW_START);
    rls_window_end_ns = read_time(RLS_ENV_WINDOW_END);
}

void rls_window_hold(const char *directory)
{
    if (!rls_window_end_ns)
        return;
    holder = getpid();
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    snprintf(mark, sizeof mark, "%s/" RLS_UNFLUSHED_FOLDER "/%d@%s", directory, holder, host);
    rls_place_write(mark, "");
}

void rls_window_release(void)
{
    if (holder == getpid())
        unlink(mark);
    holder = 0;
}
