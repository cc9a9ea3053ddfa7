#include "capture/channel/socket.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture/channel/layout.h"

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return hash;
}

/* A library of another release gets a collector of its own. */
RlsSocketAddress rls_socket_locate(const char *directory, const char *job)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    uint64_t hash = hash_text(UINT64_C(0xcbf29ce484222325) + sizeof(RlsProcessArea), RLS_RELEASE);
    hash = hash_text(hash_text(hash_text(hash, host), directory), job ? job : "");
    RlsSocketAddress address = {{AF_UNIX}};
    int length = snprintf(address.name.sun_path + 1, sizeof address.name.sun_path - 1,
                          RLS_COLLECTOR_PROGRAM "/%u/%016" PRIx64, geteuid(), hash);
    address.size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    return address;
}

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int abandon(int fd, int error)
{
    if (fd >= 0)
        close(fd);
    return -error;
}

int rls_socket_connect(const RlsSocketAddress *address)
{
    int fd = open_socket();
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address->name, address->size) != 0)
        return abandon(fd, errno);
    return rls_socket_get_peer(fd) < 0 ? abandon(fd, EACCES) : fd;
}

int rls_socket_choose_backlog(void)
{
    static int backlog; /* the collector raises its limit later */
    struct rlimit files;
    if (!backlog && getrlimit(RLIMIT_NOFILE, &files) == 0)
        backlog = (int)((files.rlim_cur < INT_MAX ? files.rlim_cur : INT_MAX) / (2 * RLS_MAX_REQUEST_FILES));
    return backlog;
}

int rls_socket_listen(const RlsSocketAddress *address)
{
    int fd = open_socket();
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address->name, address->size) != 0 ||
        listen(fd, rls_socket_choose_backlog()) != 0)
        return abandon(fd, errno);
    return fd;
}

pid_t rls_socket_get_peer(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()
               ? peer.pid
               : -1;
}

int rls_socket_send(int connection, RlsRequest request, const int *files, size_t count)
{
    union {
        struct cmsghdr head;
        char bytes[CMSG_SPACE(RLS_MAX_REQUEST_FILES * sizeof(int))];
    } control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&request, sizeof request}, .msg_iovlen = 1};
    if (count) {
        control.head = (struct cmsghdr){CMSG_LEN(count * sizeof *files), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.head), files, count * sizeof *files);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(count * sizeof *files);
    }
    return sendmsg(connection, &message, MSG_NOSIGNAL) < 0 ? errno : 0;
}
