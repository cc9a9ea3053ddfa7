/* The start of a recording, by rls-prof or by the program, and its end. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/recorder/environment.h"
#include "capture/recorder/gpu.h"
#include "capture/recorder/host.h"
#include "capture/recorder/place.h"
#include "capture/recorder/session-private.h"
#include "capture/recorder/window.h"

/* Gets all but the first file ready. */
static int prepare(const char *directory, RlsMode mode, RlsNames *names)
{
    fstat(STDERR_FILENO, &rls_session.standard_error);
    char *resolved = rls_place_resolve(directory);
    if (!resolved)
        return errno;
    free(rls_session.directory);
    rls_session.directory = resolved;
    if (!rls_session.pid) {
        int error = rls_session_follow_threads();
        if (error)
            return error;
        rls_session.pid = getpid();
        rls_clock_init();
    }
    if (!*names->machine)
        gethostname(names->machine, sizeof(RlsName) - 1);
    rls_session.file_count = 0;
    rls_session.ending = rls_session.paused = rls_session.has_progress = rls_session.underway = false;
    rls_session_set_mode(mode);
    return 0;
}

int rls_session_start(const char *directory, RlsMode mode, RlsNames *names)
{
    int error = prepare(directory, mode, names);
    return error ? rls_session_give_up(directory, error) : rls_session_open_first_file(names);
}

int rlscope_binding_start(const char *directory, RlsMode mode, const char *process, const char *machine,
                          const char *phase)
{
    RLS_LOCKED;
    if (rls_session.by_launcher || rls_session.mode != RLS_MODE_NONE || rls_writer_get_path())
        return EALREADY;
    rls_session.announces = true;
    rls_session.names = (RlsNames){0};
    RlsNames names = rls_session_rename_parts(rls_session.names, process, machine, phase);
    int error = prepare(directory, mode, &names);
    error = error ? error : rls_session_open_first_file(&names);
    rls_session_add_thread();
    return error;
}

static unsigned read_left_out(void)
{
    const char *only = getenv(RLS_ENV_ONLY);
    if (only && strcmp(only, RLS_ONLY_OPERATIONS) == 0)
        return RLS_RECORDS_CATEGORIES | RLS_RECORDS_CALLS;
    if (only && (strcmp(only, RLS_ONLY_CUDA) == 0 || strcmp(only, RLS_ONLY_GPU) == 0))
        return RLS_RECORDS_OPERATIONS | RLS_RECORDS_CATEGORIES | RLS_RECORDS_CALLS;
    return only && strcmp(only, RLS_ONLY_HOOKS) == 0 ? RLS_RECORDS_OPERATIONS : 0;
}

static void join_job(RlsNames *names)
{
    RlsKin *kin = &rls_session.kin;
    rls_kin_begin(kin, rls_session.directory);
    rls_session.birth_order = *kin->parent != '\0';
    if (*kin->former)
        rls_name_set(names->process, kin->former);
    else if (kin->rank >= 0 && !kin->is_servant)
        snprintf(names->process, sizeof(RlsName), "rank %ld", kin->rank);
    if (kin->is_servant) {
        rls_session.names = *names;
        rls_session.unopened = true;
        rls_session.underway = rls_clock_now().ns >= rls_window_start_ns;
        rls_session_publish();
    } else {
        rls_session_open_first_file(names);
    }
    rls_name_set(kin->former, "");
    rls_kin_end(kin);
}

__attribute__((constructor)) static void on_load(void)
{
    const char *directory = secure_getenv(RLS_ENV_DIRECTORY), *mode_name = getenv(RLS_ENV_MODE);
    if (!directory)
        return;
    RLS_LOCKED;
    if (rls_session.directory)
        return;
    rls_session.by_launcher = rls_session.announces = true;
    rls_session.left_out = read_left_out();
    rls_window_read_environment();
    rls_host_arrive(directory);
    if (rls_session_is_past_window(rls_clock_read(CLOCK_REALTIME) + rls_clock_shift_ns))
        return;
    RlsMode mode = mode_name ? rlscope_binding_parse_mode(mode_name) : RLS_MODE_NONE;
    RlsNames names = {0};
    int error = prepare(directory, mode == RLS_MODE_NONE ? RLS_MODE_TRACE : mode, &names);
    if (error)
        rls_session_give_up(directory, error);
    else
        join_job(&names);
    rls_session_add_thread();
}

/* Leaves the work to the writer, as exit() may come from a signal handler that interrupted malloc(). */
__attribute__((destructor)) void rlscope_binding_stop(void)
{
    if (rls_session.pid != getpid())
        return;
    rls_gpu_collect(true, RLS_GPU_PATIENCE_NS);
    if (!rls_session.forked.ns) /* the loader's lock may not have survived a fork */
        rls_gpu_excuse_absence();
    RLS_LOCKED;
    rls_session_set_mode(RLS_MODE_NONE);
    rls_session.unopened = false;
    if (!rls_writer_get_path() && !rls_session.window_closed)
        return;
    rls_session.ending = true;
    int error = rls_session_start_writer();
    if (error || (error = rls_writer_flush()))
        rls_session_say("rlscope: warning: %s: part of the trace of process '%s' could not be written: %s\n",
                        rls_session.directory, rls_session.names.process,
                        error == ENOBUFS ? "the disk is too slow" : strerror(error));
    rls_session.window_closed = false;
    rls_window_release();
}

void rlscope_binding_stop_from_handler(void)
{
    if (rls_session.mode == RLS_MODE_NONE || rls_session.unopened || rls_session.pid != getpid())
        return;
    rls_gpu_collect(true, RLS_CLOCK_SECOND);
    rls_session.ending = true;
    rls_writer_flush_from_handler();
}
