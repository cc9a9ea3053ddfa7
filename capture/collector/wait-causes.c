#include "capture/collector/wait-causes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "capture/collector/thread-info.h"

#define CAUSE(NAME) RLS__TRACE__WAITS__CAUSE__##NAME
/* The call's number, six arguments, the stack pointer and the address. Outside a call there are no arguments.
 */
#define MAX_FIELDS 9
/* No thread that waits has this cause, so it can stand for a call that does not tell. */
#define UNDECIDED CAUSE(CPU)

/* The letter that ps shows. */
static char read_state(pid_t pid, pid_t tid)
{
    char text[1024];
    const char *end = rls_thread_read_entry(pid, tid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    return end && end[1] ? end[2] : 'X';
}

/* A terminal is none of the causes. */
static Rls__Trace__Waits__Cause classify_descriptor(pid_t pid, guint64 descriptor)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, (int)descriptor);
    g_autofree char *target = g_file_read_link(path, NULL);
    if (!target || g_str_has_prefix(target, "/dev/") || g_str_has_prefix(target, "anon_inode:"))
        return CAUSE(UNKNOWN);
    if (*target != '/')
        return CAUSE(PIPE);
    /* This asks no server, so it cannot hang where the job does. */
    struct statx kind;
    return statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &kind) == 0 && S_ISFIFO(kind.stx_mode)
               ? CAUSE(PIPE)
               : CAUSE(DISK);
}

static Rls__Trace__Waits__Cause classify_call(const RlsCodeMap *code, gint64 number, const guint64 *arguments)
{
    switch (number) {
    case SYS_futex:
        return arguments[0] - code->interpreter.runtime < code->interpreter.runtime_bytes ? CAUSE(GIL)
                                                                                          : CAUSE(LOCK);
    case SYS_flock:
    case SYS_fcntl:
    case SYS_semop:
    case SYS_semtimedop:
        return CAUSE(LOCK);
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigsuspend:
#ifdef SYS_pause
    case SYS_pause:
#endif
        return CAUSE(SLEEP);
    case SYS_wait4:
    case SYS_waitid:
    case SYS_clone: /* as vfork() */
#ifdef SYS_vfork
    case SYS_vfork:
#endif
        return CAUSE(CHILD);
    case SYS_pselect6: /* with no descriptors, it is how Python 3.10 sleeps */
#ifdef SYS_select
    case SYS_select:
#endif
        return (int)arguments[0] ? CAUSE(PIPE) : CAUSE(SLEEP);
    case SYS_ppoll:
#ifdef SYS_poll
    case SYS_poll:
#endif
        return (int)arguments[1] ? CAUSE(PIPE) : CAUSE(SLEEP);
    case SYS_epoll_pwait:
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return CAUSE(PIPE);
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_sendfile:
        return classify_descriptor(code->pid, arguments[0]);
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sync:
    case SYS_syncfs:
    case SYS_sync_file_range:
    case SYS_msync:
    case SYS_getdents64:
    case SYS_newfstatat:
    case SYS_statx:
        return CAUSE(DISK);
    case SYS_ioctl: /* of a driver, such as a GPU's */
    case SYS_mmap:  /* for another thread's change of the address space */
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_brk:
        return CAUSE(UNKNOWN);
    default:
        return UNDECIDED;
    }
}

gboolean rls_thread_is_waiting(pid_t pid, pid_t tid)
{
    char text[16];
    if (rls_thread_read_entry(pid, tid, "syscall", text, sizeof text))
        return *text != 'r';
    return strchr("SD", read_state(pid, tid)) != NULL;
}

/* The system call is shown only to those who may trace the process. Without it, and for a call that could
 * wait for anything, an uninterruptible wait is one for the disk. */
gboolean rls_thread_read_wait(const RlsCodeMap *code, pid_t tid, RlsThreadWait *wait)
{
    char text[256] = "", *at = text;
    guint64 fields[MAX_FIELDS];
    guint count = 0;
    if (rls_thread_read_entry(code->pid, tid, "syscall", text, sizeof text) && *text == 'r')
        return FALSE;
    for (char *end; count < MAX_FIELDS && (fields[count] = g_ascii_strtoull(at, &end, 0), end != at);
         at = end)
        count++;
    *wait = (RlsThreadWait){UNDECIDED};
    if (count >= 3) {
        wait->stack_pointer = fields[count - 2];
        wait->address = fields[count - 1];
    }
    if (count == MAX_FIELDS) {
        wait->cause = classify_call(code, (gint64)fields[0], fields + 1);
        wait->futex = fields[0] == SYS_futex ? fields[1] : 0;
    }
    if (wait->cause != UNDECIDED)
        return TRUE;
    char state = read_state(code->pid, tid);
    wait->cause = state == 'D' ? CAUSE(DISK) : CAUSE(UNKNOWN);
    return strchr("SDT", state) != NULL;
}
