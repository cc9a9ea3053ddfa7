#include "capture/recorder/kin.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/recorder/environment.h"
#include "capture/recorder/launchers.h"
#include "capture/recorder/place.h"

#define TURN_PATIENCE_MS 2000
#define MAX_ANCESTORS 64
#define RANK_PREFIX "rank "

typedef struct {
    pid_t pid, parent;
    unsigned long long born; /* in clock ticks since boot */
} Process;

/* Reads as much as fits, as text. Returns its length: 0 on failure. */
static size_t read_text(const char *path, char *text, size_t room)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
    if (fd >= 0)
        close(fd);
    size = size < 0 ? 0 : size;
    text[size] = '\0';
    return size;
}

static size_t read_proc(pid_t pid, const char *file, char *text, size_t room)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return read_text(path, text, room);
}

static bool describe(pid_t pid, Process *process)
{
    char text[1024];
    read_proc(pid, "stat", text, sizeof text);
    const char *fields = strrchr(text, ')');
    process->pid = pid;
    return fields &&
           sscanf(fields, ") %*c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu",
                  &process->parent, &process->born) == 2;
}

/* Kin are on one host, so each host has a folder, and waits for no other. Returns the path's length. */
static size_t locate_names(char path[PATH_MAX], const char *directory)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    snprintf(path, PATH_MAX, "%s/" RLS_NAMES_FOLDER "/%s/", directory, host);
    return strlen(path);
}

static char *locate_name(char path[PATH_MAX], const char *directory, const Process *process)
{
    size_t length = locate_names(path, directory);
    snprintf(path + length, PATH_MAX - length, "%d-%llu", process->pid, process->born);
    return path;
}

static bool read_name(const char *directory, const Process *process, RlsName name)
{
    char path[PATH_MAX];
    return read_text(locate_name(path, directory, process), name, sizeof(RlsName)) > 0;
}

static bool command_holds(pid_t pid, const char *part)
{
    char command[1024];
    size_t size = read_proc(pid, "cmdline", command, sizeof command);
    return memmem(command, size, part, strlen(part)) != NULL;
}

/* Python running torchrun or its like, whose children are the ranks. */
static bool is_launcher(pid_t pid)
{
    char command[1024];
    const char *end = command + read_proc(pid, "cmdline", command, sizeof command), *word = command;
    do
        word += strlen(word) + 1;
    while (word < end && *word == '-');
    if (word >= end)
        return false;
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    return rls_is_torchrun(word) || strcmp(name, "accelerate") == 0 || strcmp(name, "deepspeed") == 0 ||
           strcmp(name, "accelerate.commands.launch") == 0 || strcmp(name, "deepspeed.launcher.launch") == 0;
}

static bool is_servant(pid_t pid)
{
    return command_holds(pid, "from multiprocessing.resource_tracker import") ||
           command_holds(pid, "from multiprocessing.forkserver import") || is_launcher(pid);
}

static bool runs_our_program(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    struct stat theirs, ours;
    return stat(path, &theirs) == 0 && stat("/proc/self/exe", &ours) == 0 && theirs.st_dev == ours.st_dev &&
           theirs.st_ino == ours.st_ino;
}

static bool is_nameless_elder(const char *directory, pid_t pid, const Process *self)
{
    Process other;
    RlsName name;
    return describe(pid, &other) &&
           (other.born < self->born || (other.born == self->born && pid < self->pid)) &&
           !read_name(directory, &other, name) && runs_our_program(pid) && !is_servant(pid);
}

static unsigned count_elders(const char *directory, const Process *self)
{
    char pattern[64], children[4096];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/children", self->parent);
    glob_t lists;
    if (glob(pattern, GLOB_NOSORT, NULL, &lists) != 0)
        return 0;
    unsigned count = 0;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        read_text(lists.gl_pathv[i], children, sizeof children);
        char *at = children;
        for (long pid; (pid = strtol(at, &at, 10)) > 0;)
            count += is_nameless_elder(directory, (pid_t)pid, self);
    }
    globfree(&lists);
    return count;
}

/* A rank's own children inherit the variables, and so do those of a script that sets them for itself. */
static long find_rank(const char *parent)
{
    if (strncmp(parent, RANK_PREFIX, strlen(RANK_PREFIX)) == 0 ||
        command_holds(getpid(), "--multiprocessing-fork"))
        return -1;
    int rank, size;
    if (rls_launcher_find(&rank, &size))
        return rank;
    return getenv("WORLD_SIZE") ? rls_parse_count(getenv("RANK")) : -1;
}

static int await_turn(const char *directory)
{
    char path[PATH_MAX];
    locate_names(path, directory);
    free(rls_place_resolve(path));
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0;
         fd >= 0 && i < TURN_PATIENCE_MS && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        usleep(1000);
    return fd;
}

void rls_kin_begin(RlsKin *self, const char *directory)
{
    *self = (RlsKin){.is_servant = is_servant(getpid()), .turn = await_turn(directory)};
    Process process;
    if (describe(getpid(), &process) && !read_name(directory, &process, self->former)) {
        self->elders = count_elders(directory, &process);
        for (int i = 0; i < MAX_ANCESTORS && describe(process.parent, &process); i++)
            if (read_name(directory, &process, self->parent))
                break;
    }
    self->rank = find_rank(self->parent);
}

void rls_kin_end(RlsKin *self)
{
    if (self->turn >= 0)
        close(self->turn);
    self->turn = -1;
}

void rls_kin_announce(const char *directory, const char *name)
{
    Process process;
    char path[PATH_MAX];
    if (describe(getpid(), &process))
        rls_place_write(locate_name(path, directory, &process), name);
}
