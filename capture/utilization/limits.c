#include "capture/utilization/limits.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#define MAX_CPUS 8192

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

static void apply_group(RlsLimits *self, const char *folder)
{
    self->cores = fmin(self->cores, read_number(folder, "cpu.max", 0) / read_number(folder, "cpu.max", 1));
    self->cores = fmin(self->cores, read_number(folder, "cpu.cfs_quota_us", 0) /
                                        read_number(folder, "cpu.cfs_period_us", 0));
    self->memory_bytes = fmin(self->memory_bytes, read_number(folder, "memory.max", 0));
    self->memory_bytes = fmin(self->memory_bytes, read_number(folder, "memory.limit_in_bytes", 0));
}

void rls_limits_apply_cgroups(RlsLimits *self, const char *membership, const char *mount)
{
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    for (char **line = lines; *line; line++) {
        /* "4:cpu,cpuacct:/job/7", or "0::/job/7" in version 2. A container may see its own group as the top.
         */
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) < 3)
            continue;
        for (char *end = fields[2] + strlen(fields[2]); end; end = strrchr(fields[2], '/')) {
            *end = '\0';
            g_autofree char *folder = g_build_filename(mount, fields[1], fields[2], NULL);
            apply_group(self, folder);
        }
    }
}

RlsLimits rls_limits_read(const pid_t *pids, guint count)
{
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE] = {0}, own[MAX_CPUS / CPU_SETSIZE];
    for (guint i = 0; i < count; i++)
        if (sched_getaffinity(pids[i], sizeof own, own) == 0)
            CPU_OR_S(sizeof allowed, allowed, allowed, own);
    int cores = CPU_COUNT_S(sizeof allowed, allowed);
    RlsLimits self = {cores ? cores : (int)g_get_num_processors(),
                      (double)sysconf(_SC_PHYS_PAGES) * getpagesize()};
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", *pids), *membership = NULL;
    if (g_file_get_contents(path, &membership, NULL, NULL))
        rls_limits_apply_cgroups(&self, membership, "/sys/fs/cgroup");
    return self;
}
