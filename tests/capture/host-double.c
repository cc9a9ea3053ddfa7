/* Preloaded, makes a process see another host: the name $DOUBLE_HOST, and a wall clock that is
 * $DOUBLE_SKEW_NS ahead. Files are still stamped by the kernel's clock, as by a file server's, in steps of
 * $DOUBLE_STAMP_NS. The steady clock moves in steps of $DOUBLE_TICK_NS. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000LL

static long long get_number(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, NULL, 0) : 0;
}

int gethostname(char *name, size_t len)
{
    struct utsname real;
    uname(&real);
    const char *host = getenv("DOUBLE_HOST");
    snprintf(name, len, "%s", host ? host : real.nodename);
    return 0;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0 && clock_id == CLOCK_REALTIME) {
        long long ns = tp->tv_sec * SECOND + tp->tv_nsec + get_number("DOUBLE_SKEW_NS");
        *tp = (struct timespec){ns / SECOND, ns % SECOND};
    }
    if (result == 0 && clock_id == CLOCK_MONOTONIC && get_number("DOUBLE_TICK_NS"))
        tp->tv_nsec -= tp->tv_nsec % get_number("DOUBLE_TICK_NS");
    return result;
}

int gettimeofday(struct timeval *restrict tv, __attribute__((unused)) void *restrict tz)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *tv = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}

int fstat(int fd, struct stat *buf)
{
    int result = fstatat(fd, "", buf, AT_EMPTY_PATH);
    long long step_ns = get_number("DOUBLE_STAMP_NS");
    if (result == 0 && step_ns)
        buf->st_mtim.tv_nsec -= buf->st_mtim.tv_nsec % step_ns;
    return result;
}

/* Every file system is of the kind $DOUBLE_FILE_SYSTEM. */
int fstatfs(int fildes, struct statfs *buf)
{
    int result = (int)syscall(SYS_fstatfs, fildes, buf);
    if (get_number("DOUBLE_FILE_SYSTEM"))
        buf->f_type = get_number("DOUBLE_FILE_SYSTEM");
    return result;
}
