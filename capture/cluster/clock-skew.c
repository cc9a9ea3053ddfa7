#include "capture/cluster/clock-skew.h"

#include <sys/stat.h>
#include <sys/vfs.h>

#include "capture/channel/clock.h"

#define ENOUGH_STEPS 16
#define ENOUGH_NS (50 * RLS_CLOCK_MILLISECOND)
#define PATIENCE_NS (3 * RLS_CLOCK_SECOND)
#define LONGEST_TICK_NS (10 * RLS_CLOCK_MILLISECOND)
#define PAUSE_US 200

typedef struct {
    gint64 before_ns, stamp_ns, after_ns;
} Probe;

/* These have no one server whose clock stamps the files. */
static gboolean has_many_clocks(int fd)
{
    enum {
        LUSTRE = 0x0bd00bd0,
        GPFS = 0x47504653,
        CEPH = 0x00c36400,
        BEEGFS = 0x19830326
    };
    struct statfs info;
    return fstatfs(fd, &info) != 0 || info.f_type == LUSTRE || info.f_type == GPFS || info.f_type == CEPH ||
           info.f_type == BEEGFS;
}

/* Given no times, an NFS client has the server set its own. */
static gboolean touch(int fd, Probe *probe)
{
    struct stat info;
    probe->before_ns = rls_clock_read(CLOCK_REALTIME);
    if (futimens(fd, NULL) != 0 || fstat(fd, &info) != 0)
        return FALSE;
    probe->after_ns = rls_clock_read(CLOCK_REALTIME);
    probe->stamp_ns = info.st_mtim.tv_sec * RLS_CLOCK_SECOND + info.st_mtim.tv_nsec;
    return TRUE;
}

/* Stamps move in steps. The server's clock had reached a new stamp by the end of the probe that saw it, and
 * had not at the start of the one before, but for the tick by which a kernel's stamps may lag. */
static RlsClockSkew bound(Probe last, Probe next)
{
    gint64 lag_ns = MIN(next.stamp_ns - last.stamp_ns, LONGEST_TICK_NS);
    return (RlsClockSkew){next.stamp_ns - next.after_ns, next.stamp_ns + lag_ns - last.before_ns};
}

gboolean rls_clock_skew_measure(int fd, RlsClockSkew *skew)
{
    Probe last, next;
    if (has_many_clocks(fd) || !touch(fd, &last))
        return FALSE;
    guint steps = 0;
    for (gint64 start_ns = rls_clock_read(CLOCK_MONOTONIC);
         steps < ENOUGH_STEPS &&
         rls_clock_read(CLOCK_MONOTONIC) - start_ns < (steps ? ENOUGH_NS : PATIENCE_NS) && touch(fd, &next);
         last = next) {
        if (next.stamp_ns <= last.stamp_ns) {
            g_usleep(PAUSE_US);
            continue;
        }
        RlsClockSkew found = bound(last, next);
        if (!steps++ || found.high_ns - found.low_ns < skew->high_ns - skew->low_ns)
            *skew = found;
    }
    return steps > 0;
}
