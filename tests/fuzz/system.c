/* The target for what the system says: /proc, cgroups and nvidia-smi. */
#include <glib/gstdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "capture/recorder/kin.h"
#include "capture/recorder/libraries.h"
#include "capture/utilization/gpus-private.h"
#include "capture/utilization/limits.h"
#include "capture/utilization/tree.h"
#include "tests/fuzz/fuzz.h"

/* A process finds the name that it has left for itself by what /proc says of it. */
static void find_own_name(const char *folder)
{
    static RlsKin kin;
    rls_kin_announce(folder, "main");
    rls_kin_begin(&kin, folder);
    rls_kin_end(&kin);
    g_assert_cmpstr(kin.former, ==, "main");
}

static void map_as_library(const char *name)
{
    int fd = memfd_create(name, MFD_CLOEXEC);
    if (fd < 0)
        return;
    void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    close(fd);
    if (code == MAP_FAILED)
        return;
    rls_libraries_refresh();
    const RlsLibrary *library = rls_libraries_find((uintptr_t)code);
    g_assert_true(library && library->start == (uintptr_t)code);
    munmap(code, 1);
}

void fuzz_system(const FuzzInput *input)
{
    const char *text = NULL;
    /* Of /proc/PID/stat, only the name is not the kernel's own. */
    if ((text = fuzz_get_text(input, "name")) && prctl(PR_SET_NAME, text) == 0) {
        g_assert_true(rls_process_is_alive(getpid()));
        g_autofree char *run = g_build_filename(input->folder, "run", NULL);
        if (g_mkdir(run, 0700) == 0)
            find_own_name(run);
    }
    if ((text = fuzz_get_text(input, "library")))
        map_as_library(text);
    if ((text = fuzz_get_text(input, "cgroup")) && !strstr(text, "..")) {
        RlsLimits limits = {64, 1e12};
        rls_limits_apply_cgroups(&limits, text, input->folder);
        g_assert_true(limits.cores >= 0 && limits.cores <= 64 && limits.memory_bytes > 0);
    }
    if ((text = fuzz_get_text(input, "nvidia-smi"))) {
        g_autoptr(RlsLog) log = rls_log_new(input->folder, NULL);
        rls_smi_log_answer(text, log);
    }
}
