#include "capture/utilization/limits.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#define MAX_CPUS 8192
#define CGROUP_MOUNT "/sys/fs/cgroup"

/* The file's number at that place. NaN, which fmin() passes over, for no file, "max" and -1. */
static double read_number(const char *folder, const char *name, guint place)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NAN;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    double number = place < g_strv_length(words) ? g_ascii_strtod(words[place], NULL) : 0;
    return number > 0 ? number : NAN;
}

static double read_quota(const char *folder)
{
    return fmin(read_number(folder, "cpu.max", 0) / read_number(folder, "cpu.max", 1),
                read_number(folder, "cpu.cfs_quota_us", 0) / read_number(folder, "cpu.cfs_period_us", 0));
}

/* The folders of the cgroups and of their ancestors. */
static GPtrArray *list_groups(const char *membership, const char *mount)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    for (char **line = lines; *line; line++) {
        /* "4:cpu,cpuacct:/job/7", or "0::/job/7" in version 2. A container may see its own group as the top.
         */
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        for (char *end = fields[2] + strlen(fields[2]); end; end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_ptr_array_add(folders, g_build_filename(mount, fields[1], fields[2], NULL));
        }
    }
    return folders;
}

void rls_limits_apply_cgroups(RlsLimits *self, const char *membership, const char *mount)
{
    g_autoptr(GPtrArray) folders = list_groups(membership, mount);
    for (guint i = 0; i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        self->cores = fmin(self->cores, read_quota(folder));
        self->memory_bytes = fmin(self->memory_bytes, read_number(folder, "memory.max", 0));
        self->memory_bytes = fmin(self->memory_bytes, read_number(folder, "memory.limit_in_bytes", 0));
    }
}

static char *read_membership(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", pid);
    char *membership;
    return g_file_get_contents(path, &membership, NULL, NULL) ? membership : g_strdup("");
}

int rls_limits_count_cores(const pid_t *pids, guint count)
{
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE] = {0}, own[MAX_CPUS / CPU_SETSIZE];
    for (guint i = 0; i < count; i++)
        if (sched_getaffinity(pids[i], sizeof own, own) == 0)
            CPU_OR_S(sizeof allowed, allowed, allowed, own);
    int cores = CPU_COUNT_S(sizeof allowed, allowed);
    return cores ? cores : (int)g_get_num_processors();
}

RlsLimits rls_limits_read(const pid_t *pids, guint count)
{
    RlsLimits self = {rls_limits_count_cores(pids, count), (double)sysconf(_SC_PHYS_PAGES) * getpagesize()};
    g_autofree char *membership = read_membership(*pids);
    rls_limits_apply_cgroups(&self, membership, CGROUP_MOUNT);
    return self;
}

char *rls_limits_find_quota(pid_t pid, double *cores)
{
    g_autofree char *membership = read_membership(pid);
    g_autoptr(GPtrArray) folders = list_groups(membership, CGROUP_MOUNT);
    const char *tightest = NULL;
    for (guint i = 0; i < folders->len; i++) {
        double quota = read_quota(folders->pdata[i]);
        if (quota < (tightest ? *cores : INFINITY)) {
            tightest = folders->pdata[i];
            *cores = quota;
        }
    }
    return g_strdup(tightest);
}

/* Version 2 counts in microseconds, and version 1 in nanoseconds. */
gint64 rls_limits_read_throttled_ns(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "cpu.stat", NULL), *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "\nthrottled_") : NULL;
    const char *space = line ? strchr(line, ' ') : NULL;
    return space ? g_ascii_strtoll(space, NULL, 10) * (g_str_has_prefix(line, "\nthrottled_usec") ? 1000 : 1)
                 : 0;
}
