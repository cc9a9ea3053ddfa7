/* The start of a recording, by the environment or by the program, and its end. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/channel/environment.h"
#include "capture/channel/launchers.h"
#include "capture/recorder/connection.h"
#include "capture/recorder/gpu.h"
#include "capture/recorder/sampler.h"
#include "capture/recorder/session-private.h"
#include "capture/recorder/threads.h"

static uint32_t read_fixed_stride(void)
{
    const char *text = getenv(RLS_ENV_SAMPLE_HZ);
    int hertz = rls_parse_count(text);
    if (hertz >= 1 && hertz <= RLS_MAX_SAMPLE_HZ)
        return (RLS_MAX_SAMPLE_HZ + hertz / 2) / hertz;
    if (text && *text)
        rls_session_say("rlscope: warning: %s=%.40s is ignored; give a whole number from 1 to %d\n",
                        RLS_ENV_SAMPLE_HZ, text, RLS_MAX_SAMPLE_HZ);
    return 0;
}

static void read_calibration(RlsSettings *settings)
{
    const char *only = getenv(RLS_ENV_ONLY);
    if (!only)
        return;
    settings->wants_cuda_calls_only = strcmp(only, RLS_ONLY_CUDA) == 0;
    if (strcmp(only, RLS_ONLY_OPERATIONS) == 0)
        settings->left_out = RLS_RECORDS_CATEGORIES | RLS_RECORDS_CALLS;
    else if (strcmp(only, RLS_ONLY_HOOKS) == 0)
        settings->left_out = RLS_RECORDS_OPERATIONS;
    else if (settings->wants_cuda_calls_only || strcmp(only, RLS_ONLY_GPU) == 0)
        settings->left_out = RLS_RECORDS_OPERATIONS | RLS_RECORDS_CATEGORIES | RLS_RECORDS_CALLS;
}

/* The workers of multiprocessing inherit the variables, also from a script that sets them for itself. */
static int find_rank(void)
{
    if (rls_procfs_command_contains(getpid(), "--multiprocessing-fork"))
        return -1;
    int rank, size;
    if (rls_launcher_find(&rank, &size))
        return rank;
    return getenv("WORLD_SIZE") ? rls_parse_count(getenv("RANK")) : -1;
}

/* The ancestors may be gone by the time that the collector looks. */
static void trace_lineage(RlsLineage *lineage)
{
    *lineage = (RlsLineage){.program = rls_procfs_identify_program(getpid()), .rank = find_rank()};
    rls_procfs_read_title(getpid(), lineage->title, sizeof lineage->title);
    pid_t pid = getppid();
    for (size_t i = 0; i < RLS_MAX_ANCESTORS && pid > 0; i++)
        if (!rls_procfs_identify(pid, &lineage->ancestors[i], &pid))
            break;
}

/* Links stay unresolved, as all processes of the job must spell it alike. */
static char *dup_absolute(const char *directory)
{
    if (*directory == '/')
        return strdup(directory);
    char *here = getcwd(NULL, 0), *path = NULL;
    if (here && asprintf(&path, "%s/%s", here, directory) < 0)
        path = NULL;
    free(here);
    return path;
}

static int configure(const char *directory, RlsMode mode)
{
    RlsSettings *settings = &rls_session.settings;
    char *absolute = dup_absolute(directory);
    if (!absolute)
        return *directory == '/' ? ENOMEM : ESTALE; /* the current folder is gone */
    free(settings->directory);
    settings->directory = absolute;
    settings->mode = mode;
    settings->fixed_stride = mode == RLS_MODE_SAMPLE ? read_fixed_stride() : 0;
    settings->wants_gpu = mode >= RLS_MODE_SAMPLE && !getenv(RLS_ENV_NO_GPU);
    rls_gpu_read_environment();
    if (!rls_session.pid) {
        int error = rls_threads_follow();
        if (error)
            return error;
        rls_session.pid = getpid();
        settings->uses_tsc = rls_clock_can_use_tsc();
    }
    return rls_connection_prepare(absolute);
}

static int make_folder(const char *path)
{
    int error = mkdir(path, 0777) == 0 ? 0 : errno;
    return error && access(path, F_OK) != 0 ? error : 0;
}

static int make_writable_folder(char *path)
{
    int error = 0;
    for (char *slash = strchr(path + 1, '/'); slash && !error; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        error = make_folder(path);
        *slash = '/';
    }
    error = error ? error : make_folder(path);
    return error ? error : access(path, W_OK | X_OK) == 0 ? 0 : errno;
}

int rls_session_start(const char *directory, RlsMode mode)
{
    fstat(STDERR_FILENO, &rls_session.settings.standard_error);
    int error = configure(directory, mode);
    error = error ? error : make_writable_folder(rls_session.settings.directory);
    if (error)
        return error;
    rls_session.lineage = (RlsLineage){.rank = -1};
    rls_session.standing = (RlsStanding){0};
    rls_procfs_read_title(getpid(), rls_session.lineage.title, sizeof rls_session.lineage.title);
    rls_session_place_window(0);
    rls_session_begin(RLS_STATE_UNOPENED);
    return rls_session_open();
}

int rlscope_binding_start(const char *directory, RlsMode mode, const char *process, const char *machine,
                          const char *phase)
{
    int error;
    {
        RLS_LOCKED;
        if (rls_session.settings.is_launched || rls_session.state != RLS_STATE_IDLE)
            return EALREADY;
        rls_session.names = (RlsPartNames){0};
        rls_name_set(rls_session.names.machine, machine);
        rls_name_set(rls_session.names.process, process);
        rls_name_set(rls_session.names.phase, phase);
        error = rls_session_start(directory, mode);
        if (error == ENOENT)
            rls_session_warn_unrecorded(directory, error);
    }
    rlscope_binding_attach();
    return error;
}

/* Returns whether the window is still to be placed, by a collector that first has to align this host's clock.
 */
static bool join_job(const char *directory)
{
    RLS_LOCKED;
    RlsSettings *settings = &rls_session.settings;
    if (settings->directory)
        return false;
    settings->is_launched = true;
    fstat(STDERR_FILENO, &settings->standard_error);
    read_calibration(settings);
    settings->window_start_ns = rls_environment_get_ns(RLS_ENV_WINDOW_START);
    settings->window_end_ns = rls_environment_get_ns(RLS_ENV_WINDOW_END);
    const char *mode_name = getenv(RLS_ENV_MODE);
    RlsMode mode = mode_name ? rlscope_binding_parse_mode(mode_name) : RLS_MODE_NONE;
    int error = configure(directory, mode == RLS_MODE_NONE ? RLS_MODE_TRACE : mode);
    if (error) {
        rls_session_warn_unrecorded(directory, error);
        return false;
    }
    bool is_unplaced =
        (settings->window_start_ns || settings->window_end_ns) && rls_environment_is_from_other_host();
    rls_session_place_window(
        is_unplaced ? 0 : rls_clock_measure_epoch_offset() + rls_environment_get_ns(RLS_ENV_SHIFT));
    trace_lineage(&rls_session.lineage);
    if (rls_procfs_is_daemon(getpid()))
        return false;
    rls_session_begin(rls_procfs_is_helper(getpid())  ? RLS_STATE_HELPER
                      : rls_procfs_is_spare(getpid()) ? RLS_STATE_SPARE
                                                      : RLS_STATE_UNOPENED);
    return is_unplaced;
}

__attribute__((constructor)) static void on_load(void)
{
    const char *directory = secure_getenv(RLS_ENV_DIRECTORY);
    if (!directory || rls_procfs_is_compiler(getpid()))
        return;
    bool is_unplaced = join_job(directory);
    rls_threads_attach();
    /* A file that appears while a script is removing its folder would make that fail, and scripts do that
     * first. */
    rls_connection_await_service();
    if (!is_unplaced)
        return;
    rls_session_flush();
    rlscope_binding_get_mode();
}

/* exit() may come from a signal handler that interrupted malloc(), so little happens here. */
__attribute__((destructor)) void rlscope_binding_stop(void)
{
    if (rls_session.pid != getpid())
        return;
    rls_gpu_collect(true, RLS_GPU_PATIENCE_NS);
    if (!rls_session.lineage.fork_order) /* the loader's lock may not have survived a fork */
        rls_gpu_excuse_absence();
    if (rls_current_track)
        rls_sampler_read_clocks(rls_current_track, rls_clock_read(CLOCK_MONOTONIC), true);
    rls_session_end();
}
