/* Preloaded into a command, this numbers its calls that change files, from 1, and lets one go wrong.
 *
 * RLS_TEST_FAULT is "kill N" or "stop N", before that call; "full N", from which on no file may grow; or
 * "list", which prints each call's name.
 *
 * With RLS_TEST_HASTE=N, every sleep is N times shorter, so that tests need not wait for retries and locks.
 */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* Returns whether the disk is full. */
static bool count(const char *call)
{
    static _Atomic long calls;
    const char *fault = getenv("RLS_TEST_FAULT");
    if (!fault)
        return false;
    long number = ++calls, chosen = strtol(fault + strlen("kill"), NULL, 10);
    if (*fault == 'l')
        fprintf(stderr, "call %s\n", call);
    else if (*fault != 'f' && number == chosen)
        raise(*fault == 'k' ? SIGKILL : SIGSTOP);
    return *fault == 'f' && number >= chosen;
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    struct stat info;
    if (!count("write") || (fstat(fd, &info) == 0 && offset + (off64_t)n <= info.st_size))
        return REAL(pwrite64)(fd, buf, n, offset);
    errno = ENOSPC;
    return -1;
}

/* Waiting for the disk matters only if the power fails, and would make the tests slow. */
int fdatasync(int fildes)
{
    count("sync");
    return fildes < 0 ? -1 : 0;
}

int fsync(int fd)
{
    return fdatasync(fd);
}

int unlink(const char *name)
{
    count("unlink");
    return REAL(unlink)(name);
}

int link(const char *from, const char *to)
{
    count("link");
    return REAL(link)(from, to);
}

int rename(const char *old, const char *new)
{
    count("rename");
    return REAL(rename)(old, new);
}

int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
    const char *haste = getenv("RLS_TEST_HASTE");
    long long ns = (requested_time->tv_sec * 1000000000LL + requested_time->tv_nsec) /
                   (haste ? strtol(haste, NULL, 10) : 1);
    return REAL(nanosleep)(haste ? &(struct timespec){ns / 1000000000, ns % 1000000000} : requested_time,
                           remaining);
}

int usleep(useconds_t useconds)
{
    return nanosleep(&(struct timespec){useconds / 1000000, useconds % 1000000 * 1000L}, NULL);
}
