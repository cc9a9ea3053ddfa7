/* How a job's processes and rls-prof reach the collector of their host: a Unix socket with an abstract name,
 * so it needs no folder and vanishes with the collector. Each side checks that the other is the same user.
 *
 * A connection carries requests, and only rls-prof waits for a reply. Functions that return a descriptor
 * return an errno value, negated, on failure. None of them blocks on a collector that is stopped. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define RLS_COLLECTOR_PROGRAM "rls-collector"
/* Where the collector finds its listening socket. */
#define RLS_COLLECTOR_SOCKET 3
#define RLS_MAX_REQUEST_FILES 3

typedef enum {
    /* From a recording process. The subject tells its requests from those of others. */
    RLS_REQUEST_ADD_PROCESS, /* with its RlsProcessArea and, if it can open them, its maps and its memory */
    RLS_REQUEST_ADD_THREAD,  /* with an RlsThreadArea */
    RLS_REQUEST_DRAIN,       /* a ring is half full, or a flush is asked for */
    /* From rls-prof. The subject is the pid of its command. */
    RLS_REQUEST_FOLLOW, /* stay while it lives, and watch its descendants */
    RLS_REQUEST_FINISH, /* write all there is, and send an RlsReply */
    RLS_REQUEST_GREET,  /* send one at once */
} RlsRequestKind;

typedef struct {
    uint64_t kind, subject;
} RlsRequest;

typedef struct {
    uint64_t utilization_hangs;
} RlsReply;

typedef struct {
    struct sockaddr_un name;
    socklen_t size;
} RlsSocketAddress;

/* job tells apart the runs that use one folder in turn, and may be NULL. */
RlsSocketAddress rls_socket_locate(const char *directory, const char *job);
/* -ECONNREFUSED means that there is no collector, and -EACCES that another user has taken its name. */
int rls_socket_connect(const RlsSocketAddress *address);
/* How many connections may wait; further ones get -EAGAIN. The descriptors in their requests count against
 * the user's `ulimit -n`, beyond which the job could not send any of its own. */
int rls_socket_choose_backlog(void);
/* -EADDRINUSE means that there is a collector already. */
int rls_socket_listen(const RlsSocketAddress *address);
/* The pid at the other end, which is 0 if it cannot be seen from here; or -1 if that is another user. */
pid_t rls_socket_get_peer(int connection);
/* Returns 0 or an errno value. */
int rls_socket_send(int connection, RlsRequest request, const int *files, size_t count);
