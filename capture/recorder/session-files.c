/* The process's names, and the file that goes with them. */
#include <errno.h>
#include <string.h>

#include "capture/recorder/notes.h"
#include "capture/recorder/place.h"
#include "capture/recorder/session-private.h"
#include "capture/recorder/window.h"

#define MAIN_PROCESS "main"
#define DEFAULT_PHASE "default_phase"

static const char *get_phase(const RlsNames *names)
{
    return *names->phase ? names->phase : DEFAULT_PHASE;
}

/* The name that a process without one tries at each attempt. Children are numbered in the order of their
 * births, which does not depend on who runs first. */
static void propose_name(RlsName name, unsigned attempt)
{
    const char *parent = rls_session.kin.parent;
    unsigned number = rls_session.birth_order + attempt;
    if (number == 0)
        rls_name_set(name, MAIN_PROCESS);
    else if (!*parent || strcmp(parent, MAIN_PROCESS) == 0)
        snprintf(name, sizeof(RlsName), "worker %u", number);
    else
        snprintf(name, sizeof(RlsName), strstr(parent, "worker ") ? "%.1000s.%u" : "%.1000s worker %u",
                 parent, number);
}

/* Finds a free place for the next file, and settles the name of the process. */
static char *claim(RlsNames *names)
{
    RlsName wanted;
    rls_name_set(wanted, names->process);
    const char *phase = get_phase(names);
    for (unsigned attempt = 0;; attempt++) {
        if (!*wanted)
            propose_name(names->process, attempt);
        else if (attempt)
            snprintf(names->process, sizeof(RlsName), "%.1000s (%u)", wanted, attempt + 1);
        if (!*wanted && rls_session.kin.elders) {
            rls_session.kin.elders -=
                !rls_place_is_taken(rls_session.directory, names->process, phase, rls_session.file_count);
            continue;
        }
        while (*rls_session.kin.former &&
               rls_place_is_taken(rls_session.directory, wanted, phase, rls_session.file_count))
            rls_session.file_count++;
        char *path = rls_place_claim(rls_session.directory, names->process, phase, rls_session.file_count);
        if (!path && errno == EEXIST)
            continue;
        /* A task's script may run several programs, which all have its rank. */
        bool is_rank = rls_session.by_launcher && rls_session.kin.rank >= 0 && !rls_session.file_count;
        if (path && attempt && !is_rank && (*wanted || !(rls_session.by_launcher || rls_session.birth_order)))
            rls_session_say(
                "rlscope: warning: %s: already holds a trace of process '%s', so this one is '%s'; give each "
                "run a folder of its own\n",
                rls_session.directory, *wanted ? wanted : MAIN_PROCESS, names->process);
        return path;
    }
}

/* Goes on in a new file. On failure, the one before stays in use. */
static int open_file(RlsNames *names)
{
    char *path = claim(names);
    if (!path)
        return errno;
    RlsInstant start = rls_session.unopened ? rls_session.forked : rls_clock_now();
    if (rls_writer_get_path()) {
        Rls__Trace__End end = RLS__TRACE__END__INIT;
        end.next_machine = names->machine;
        end.next_process = names->process;
        end.next_phase = names->phase;
        rls_session_cut(start, &end);
    } else {
        rls_session_drain_tracks(start); /* of an earlier recording */
    }
    if (rls_session.announces && strcmp(names->process, rls_session.names.process) != 0)
        rls_kin_announce(rls_session.directory, names->process);
    rls_session.names = *names;
    rls_session.file_count++;
    rls_session.milestones = (RlsMilestones){0};
    rls_notes_reset(!rls_session.underway && !rls_session.unopened);

    Rls__Trace__Header header = RLS__TRACE__HEADER__INIT;
    header.machine = names->machine;
    header.process = names->process;
    header.phase = (char *)get_phase(names);
    header.automatic_phases = !*names->phase;
    header.mode = (char *)rlscope_binding_name_mode(rls_session.mode);
    header.pid = rls_session.pid;
    header.parent_process = rls_session.kin.parent;
    header.window_start_ns = rls_window_start_ns;
    header.window_end_ns = rls_window_end_ns;
    header.epoch_offset_ns = rls_clock_epoch_offset_ns;
    header.recorder_version = RLS_RELEASE;
    Rls__Trace__Batch first = RLS__TRACE__BATCH__INIT;
    first.written_ns = start.ns;
    first.header = &header;
    int error = rls_writer_open(path, &first);
    rls_writer_wake();
    return error ? error : rls_session_start_writer();
}

int rls_session_give_up(const char *directory, int error)
{
    rls_session_say("rlscope: warning: %s: cannot record: %s; the job runs on unrecorded\n", directory,
                    strerror(error));
    rls_session_set_mode(RLS_MODE_NONE);
    rls_writer_close();
    return error;
}

int rls_session_open_first_file(RlsNames *names)
{
    int64_t now_ns = rls_clock_now().ns;
    if (rls_session_is_past_window(now_ns))
        rls_session_set_mode(RLS_MODE_NONE);
    int error = rls_session.mode == RLS_MODE_NONE ? 0 : open_file(names);
    rls_session.unopened = false;
    if (error)
        return rls_session_give_up(rls_session.directory, error);
    if (rls_session.mode != RLS_MODE_NONE)
        rls_window_hold(rls_session.directory);
    if (now_ns >= rls_window_start_ns)
        rls_session_get_underway();
    return 0;
}

RlsNames rls_session_rename_parts(RlsNames names, const char *process, const char *machine, const char *phase)
{
    rls_name_set(names.machine, machine);
    rls_name_set(names.process, process);
    rls_name_set(names.phase, phase);
    return names;
}

char *rlscope_binding_dup_directory(void)
{
    RLS_LOCKED;
    return rls_session.directory ? strdup(rls_session.directory) : NULL;
}

char *rlscope_binding_dup_process(void)
{
    RLS_LOCKED;
    return *rls_session.names.process ? strdup(rls_session.names.process) : NULL;
}

int rls_session_move(const char *directory, const char *process, const char *machine, const char *phase)
{
    RLS_LOCKED;
    if (rls_session.kin.is_servant)
        return 0;
    RlsNames names = rls_session_rename_parts(rls_session.names, process, machine, phase);
    int error = 0;
    if (!rls_session.directory && directory && !rls_session.by_launcher)
        error = rls_session_start(directory, RLS_MODE_TRACE, &names);
    else if (rls_session.unopened)
        error = rls_session_open_first_file(&names);
    else if (rls_session.mode != RLS_MODE_NONE && (strcmp(names.machine, rls_session.names.machine) != 0 ||
                                                   strcmp(names.process, rls_session.names.process) != 0 ||
                                                   strcmp(names.phase, rls_session.names.phase) != 0))
        error = open_file(&names);
    rls_session_add_thread();
    rls_writer_await_room();
    return error;
}

bool rls_session_names_process(const char *operation)
{
    RLS_LOCKED;
    char bracketed[sizeof(RlsName) + 2];
    snprintf(bracketed, sizeof bracketed, "[%s]", rls_session.names.process);
    return strcmp(operation, bracketed) == 0;
}
