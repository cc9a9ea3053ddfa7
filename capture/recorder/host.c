#include "capture/recorder/host.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/recorder/clock.h"
#include "capture/recorder/environment.h"
#include "capture/recorder/place.h"

#define USHER_PATIENCE_MS 15000

/* Without the run's folder, or a preloaded librlscope would start an usher for the usher. */
static char **dup_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0, kept = 0; copy && i < count; i++)
        if (strncmp(environ[i], RLS_ENV_DIRECTORY "=", strlen(RLS_ENV_DIRECTORY "=")) != 0)
            copy[kept++] = environ[i];
    return copy;
}

static pid_t start_usher(const char *program, const char *directory, int output)
{
    const char *const words[] = {program, RLS_USHER_FLAG, "-o", directory, NULL};
    char **environment = dup_environment();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t pid = -1;
    if (!environment || posix_spawn(&pid, program, &actions, NULL, (char **)words, environment) != 0)
        pid = -1;
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    return pid;
}

/* No rls-prof runs on this host, so a program of ours does its part here, and prints the clock's shift. */
static int64_t ask_usher(const char *directory)
{
    const char *program = secure_getenv(RLS_ENV_USHER);
    int ends[2];
    if (!program || pipe2(ends, O_CLOEXEC) != 0)
        return 0;
    pid_t usher = start_usher(program, directory, ends[1]);
    close(ends[1]);
    char answer[32] = "";
    int ready;
    while ((ready = poll(&(struct pollfd){ends[0], POLLIN}, 1, USHER_PATIENCE_MS)) < 0 && errno == EINTR)
        ;
    bool answered = ready > 0 && read(ends[0], answer, sizeof answer - 1) >= 0;
    close(ends[0]);
    if (usher > 0)
        waitpid(usher, NULL, answered ? 0 : WNOHANG);
    return strtoll(answer, NULL, 10);
}

void rls_host_arrive(const char *directory)
{
    const char *home = getenv(RLS_ENV_HOST), *shift = getenv(RLS_ENV_SHIFT);
    if (!home)
        return;
    char host[HOST_NAME_MAX + 1] = "", path[PATH_MAX];
    gethostname(host, HOST_NAME_MAX);
    snprintf(path, sizeof path, "%s/" RLS_HOSTS_FOLDER "/%s/%d", directory, host, getpid());
    if (getenv(RLS_ENV_USHER))
        rls_place_write(path, "");
    if (strcmp(home, host) != 0)
        rls_clock_shift_ns = ask_usher(directory);
    else if (shift)
        rls_clock_shift_ns = strtoll(shift, NULL, 10);
}
