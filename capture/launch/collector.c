#include "capture/launch/collector.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "capture/channel/environment.h"
#include "capture/channel/spawn.h"
#include "capture/cluster/problems.h"
#include "common/message.h"

#define PATIENCE_MS 20000
#define START_TRIES 3

typedef enum {
    ANSWER_GIVEN,
    ANSWER_DIED,
    ANSWER_LATE,
} Answer;

static Answer ask(int connection, RlsRequestKind kind, RlsReply *reply)
{
    if (rls_socket_send(connection, (RlsRequest){kind}, NULL, 0) != 0)
        return ANSWER_DIED;
    int ready;
    while ((ready = poll(&(struct pollfd){connection, POLLIN}, 1, PATIENCE_MS)) < 0 && errno == EINTR)
        ;
    return ready == 0                                                   ? ANSWER_LATE
           : recv(connection, reply, sizeof *reply, 0) == sizeof *reply ? ANSWER_GIVEN
                                                                        : ANSWER_DIED;
}

/* The job starts once the collector is ready, so that the two do not compete for its first moments. A
 * collector that was just ending drops the connection, and the next try starts another. */
static int connect_when_ready(const RlsCollectorPlan *plan)
{
    for (int tries = 1;; tries++) {
        int connection = rls_spawn_connect(plan);
        Answer answer = connection < 0 ? ANSWER_GIVEN : ask(connection, RLS_REQUEST_GREET, &(RlsReply){0});
        if (answer == ANSWER_GIVEN)
            return connection;
        close(connection);
        if (answer == ANSWER_LATE || tries == START_TRIES)
            return answer == ANSWER_LATE ? -ETIMEDOUT : -ECONNRESET;
    }
}

/* 0 if it cannot be told. */
static pid_t find_collector(const RlsSocketAddress *address)
{
    int connection = rls_socket_connect(address);
    if (connection < 0)
        return 0;
    pid_t collector = rls_socket_get_peer(connection);
    close(connection);
    return MAX(collector, 0);
}

RlsCollectorLink rls_collector_link_open(const char *folder, char **environment)
{
    const char *directory = g_environ_getenv(environment, RLS_ENV_DIRECTORY);
    g_auto(GStrv) own_environment = g_environ_unsetenv(g_strdupv(environment), RLS_ENV_DIRECTORY);
    RlsCollectorPlan plan = {rls_socket_locate(directory, g_environ_getenv(environment, RLS_ENV_JOB)),
                             g_environ_getenv(environment, RLS_ENV_COLLECTOR), directory, own_environment};
    int connection = connect_when_ready(&plan);
    if (connection < 0)
        rls_warn("%s: cannot start: %s; the job runs on", plan.program, g_strerror(-connection));
    return (RlsCollectorLink){folder, plan.address, MAX(connection, -1), find_collector(&plan.address)};
}

void rls_collector_link_follow(const RlsCollectorLink *self, pid_t command)
{
    if (self->connection >= 0 && command > 0)
        rls_socket_send(self->connection, (RlsRequest){RLS_REQUEST_FOLLOW, command}, NULL, 0);
}

/* Closes the connection. A collector that somebody has stopped still holds what the job left it, and while
 * the connection stands its pid is still its own. */
static Answer ask_to_finish(int connection, pid_t collector)
{
    if (collector > 0 && poll(&(struct pollfd){connection}, 1, 0) == 0)
        kill(collector, SIGCONT);
    RlsReply reply = {0};
    Answer answer = ask(connection, RLS_REQUEST_FINISH, &reply);
    close(connection);
    if (reply.utilization_hangs)
        rls_warn("the GPU driver does not answer, so the last samples of utilisation are lost");
    return answer;
}

void rls_collector_link_finish(RlsCollectorLink *self)
{
    if (self->connection < 0)
        return;
    Answer answer = ask_to_finish(self->connection, self->pid);
    self->connection = -1;
    int successor = answer == ANSWER_DIED ? rls_socket_connect(&self->address) : -1;
    if (answer == ANSWER_DIED)
        rls_problems_post(
            self->folder, "collector-died", 1,
            "the collector died while the job ran; utilisation, and each process, are missing from "
            "then until a process next opened or closed an operation");
    if (answer == ANSWER_LATE ||
        (successor >= 0 && ask_to_finish(successor, rls_socket_get_peer(successor)) == ANSWER_LATE))
        rls_problems_post(
            self->folder, "collector-stuck", 1,
            "the collector did not finish writing, most likely as the disk hangs, so the traces may "
            "be incomplete");
}
