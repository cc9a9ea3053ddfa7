/* Starts a job's collector so that the starter does not notice: it is nobody's child, in a session of its
 * own, holds none of the starter's files, and raises no SIGCHLD. */
#pragma once

#include "capture/channel/socket.h"

typedef struct {
    RlsSocketAddress address;
    const char *program, *directory;
    char **environment; /* must not set RLS_ENV_DIRECTORY, or a preloaded librlscope would record the
                           collector */
} RlsCollectorPlan;

/* As rls_socket_connect(), but starts the collector if there is none. Whoever binds the socket's name starts
 * it, so there is one however many try at once, and nobody waits for it to be ready. */
int rls_spawn_connect(const RlsCollectorPlan *plan);
