/* Preloaded, gives the collector a disk that is full while the file $DOUBLE_DISK/full exists, and that hangs
 * while $DOUBLE_DISK/hangs does. $DOUBLE_FULL_FILES names files that no program can create, by a part of
 * their paths, $DOUBLE_SLOW_FILES those that take the collector 10 ms to open, and $DOUBLE_EMPTY_FILES
 * those that hold nothing. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_collector(void)
{
    return strcmp(program_invocation_short_name, "rls-collector") == 0;
}

static bool is_named(const char *file, const char *variable)
{
    const char *part = getenv(variable);
    return part && strstr(file, part);
}

static bool is_in_state(const char *state)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", getenv("DOUBLE_DISK"), state);
    return is_collector() && access(path, F_OK) == 0;
}

ssize_t pwrite(int fd, const void *buf, size_t nbytes, off_t offset)
{
    while (is_in_state("hangs"))
        usleep(10000);
    if (!is_in_state("full"))
        return syscall(SYS_pwrite64, fd, buf, nbytes, offset);
    errno = ENOSPC;
    return -1;
}

int open(const char *file, int oflag, ...)
{
    va_list args;
    va_start(args, oflag);
    mode_t mode = oflag & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    if (is_collector() && is_named(file, "DOUBLE_SLOW_FILES"))
        usleep(10000);
    if (!(oflag & O_CREAT) || !is_named(file, "DOUBLE_FULL_FILES"))
        return openat(AT_FDCWD, is_named(file, "DOUBLE_EMPTY_FILES") ? "/dev/null" : file, oflag, mode);
    errno = ENOSPC;
    return -1;
}
