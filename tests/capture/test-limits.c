#include "capture/utilization/limits.h"

/* files are pairs of a path and its text. The machine has 64 cores and 1 TB. */
static void check(const char *membership, const char *const *files, double cores, double memory_bytes)
{
    g_autofree char *mount = g_dir_make_tmp(NULL, NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(mount, files[0], NULL), *folder = g_path_get_dirname(path);
        g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
        g_assert_true(g_file_set_contents(path, files[1], -1, NULL));
    }
    RlsLimits limits = {64, 1e12};
    rls_limits_apply_cgroups(&limits, membership, mount);
    g_assert_true(g_spawn_sync(NULL, (char *[]){"rm", "-r", mount, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                               NULL, NULL, NULL, NULL, NULL));
    g_assert_cmpfloat(limits.cores, ==, cores);
    g_assert_cmpfloat(limits.memory_bytes, ==, memory_bytes);
}

static void test_the_tightest_ancestor_counts(void)
{
    check("0::/slurm/job:7/step\n",
          (const char *[]){"slurm/job:7/step/cpu.max", "max 100000\n", "slurm/job:7/step/memory.max",
                           "4000\n", "slurm/job:7/cpu.max", "250000 100000\n", "slurm/job:7/memory.max",
                           "max\n", "slurm/cpu.max", "800000 100000\n", "slurm/memory.max", "9000\n",
                           "slurm/other/cpu.max", "1000 100000\n", NULL},
          2.5, 4000);
}

static void test_version_1_in_a_container(void)
{
    check("5:memory:/docker/ab\n4:cpu,cpuacct:/docker/ab\n1:name=systemd:/\n",
          (const char *[]){"cpu,cpuacct/cpu.cfs_quota_us", "50000\n", "cpu,cpuacct/cpu.cfs_period_us",
                           "100000\n", "memory/memory.limit_in_bytes", "2048\n", NULL},
          0.5, 2048);
}

static void test_no_limit(void)
{
    check("4:cpu:/\n5:memory:/\n0::/\nnonsense\n",
          (const char *[]){"cpu/cpu.cfs_quota_us", "-1\n", "cpu/cpu.cfs_period_us", "100000\n",
                           "memory/memory.limit_in_bytes", "9223372036854771712\n", "cpu.max", "", NULL},
          64, 1e12);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/limits/ancestors", test_the_tightest_ancestor_counts);
    g_test_add_func("/limits/version-1", test_version_1_in_a_container);
    g_test_add_func("/limits/none", test_no_limit);
    return g_test_run();
}
