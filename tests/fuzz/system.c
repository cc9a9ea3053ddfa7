/* The target for what the system says: /proc, cgroups and nvidia-smi. */
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture/channel/libraries.h"
#include "capture/channel/procfs.h"
#include "capture/utilization/gpus-private.h"
#include "capture/utilization/limits.h"
#include "capture/utilization/tree.h"
#include "tests/fuzz/fuzz.h"

static void map_as_library(const char *name)
{
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0)
        return;
    void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    close(fd);
    if (code == MAP_FAILED)
        return;
    RlsLibraries libraries = {0};
    FILE *maps = fopen("/proc/self/maps", "re");
    rls_libraries_read(&libraries, maps);
    fclose(maps);
    const RlsLibrary *library = rls_libraries_find(&libraries, (uintptr_t)code);
    g_assert_true(library && library->start == (uintptr_t)code);
    rls_libraries_clear(&libraries);
    munmap(code, 1);
}

void fuzz_system(const FuzzInput *input)
{
    const char *text = NULL;
    /* Of /proc/PID/stat, only the name is not the kernel's own. */
    if ((text = fuzz_get_text(input, "name")) && prctl(PR_SET_NAME, text) == 0) {
        g_assert_true(rls_process_is_alive(getpid()));
        RlsProcessId id;
        pid_t parent;
        g_assert_true(rls_procfs_identify(getpid(), &id, &parent) && parent == getppid());
    }
    if ((text = fuzz_get_text(input, "library")))
        map_as_library(text);
    if ((text = fuzz_get_text(input, "cgroup")) && !strstr(text, "..")) {
        RlsLimits limits = {64, 1e12};
        rls_limits_apply_cgroups(&limits, text, input->folder);
        g_assert_true(limits.cores >= 0 && limits.cores <= 64 && limits.memory_bytes > 0);
    }
    if ((text = fuzz_get_text(input, "nvidia-smi"))) {
        g_autoptr(RlsLog) log = rls_log_new();
        rls_smi_log_answer(text, log);
    }
}
