/* rls-prof's hold on the collector of its run and host. Nothing that goes wrong here stops the job. */
#pragma once

#include <glib.h>

#include "capture/channel/socket.h"

typedef struct {
    const char *folder; /* the run's */
    RlsSocketAddress address;
    int connection; /* -1 after a warning */
    pid_t pid;
} RlsCollectorLink;

/* Starts the collector unless it runs. environment is the job's. */
RlsCollectorLink rls_collector_link_open(const char *folder, char **environment);
/* The collector stays while the command lives, and samples its tree. */
void rls_collector_link_follow(const RlsCollectorLink *self, pid_t command);
/* Returns once all that it has is on disk, and closes the link. Posts a problem if it has died or hangs. */
void rls_collector_link_finish(RlsCollectorLink *self);
