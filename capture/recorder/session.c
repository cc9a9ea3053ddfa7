#include "capture/recorder/session.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/recorder/environment.h"
#include "capture/recorder/gpu.h"
#include "capture/recorder/host.h"
#include "capture/recorder/kin.h"
#include "capture/recorder/lock.h"
#include "capture/recorder/notes.h"
#include "capture/recorder/place.h"
#include "capture/recorder/sampler.h"
#include "capture/recorder/samples.h"
#include "capture/recorder/window.h"
#include "capture/recorder/writer.h"

#define MAIN_PROCESS "main"
#define DEFAULT_PHASE "default_phase"
#define GPU_POLL_NS (10 * RLS_CLOCK_MILLISECOND)

atomic_uint rlscope_binding_records;
_Thread_local RlsTrack *rls_session_track;

typedef struct {
    RlsName machine, process, phase; /* an empty process or phase is chosen here */
} Names;

static struct {
    char *directory; /* set once recording has started */
    _Atomic RlsMode mode;
    unsigned left_out; /* of RLS_RECORDS_*, for calibration */
    bool announces;    /* its name, to programs that it starts */
    bool by_launcher, paused, has_progress;
    bool underway; /* the window has opened, or there is none */
    void (*on_window)(void);
    pid_t pid;
    struct stat standard_error;
    Names names;
    unsigned file_count;
    RlsMilestones milestones;
    RlsTrack *tracks;
    uint64_t thread_count; /* besides the main one, whose track is number 0 */
    pthread_key_t track_key;
    atomic_bool ending; /* the next tick is the last */
    bool window_closed;

    /* A forked child opens its file at its first call, so one that only calls exec() leaves nothing. */
    bool unopened;
    RlsInstant forked;
    RlsKin kin;
    unsigned birth_order, fork_count;
    uint64_t inherited_depth[RLS_STACKS];
    RlsLock fork_lock;
} session;

/* Says nothing if the job has put another file in the place of standard error. */
__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    struct stat now;
    if (fstat(STDERR_FILENO, &now) != 0 || now.st_dev != session.standard_error.st_dev ||
        now.st_ino != session.standard_error.st_ino)
        return;
    static char line[2 * RLS_MAX_NAME + 4096];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);

    /* A failed write raises a signal, now blocked, that the job must not get. */
    if (write(STDERR_FILENO, line, strlen(line)) < 0 && (errno == EPIPE || errno == EFBIG)) {
        sigset_t raised;
        sigemptyset(&raised);
        sigaddset(&raised, errno == EPIPE ? SIGPIPE : SIGXFSZ);
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
}

static void set_name(RlsName name, const char *text)
{
    if (text)
        snprintf(name, sizeof(RlsName), "%s", text);
}

static const char *get_phase(const Names *names)
{
    return *names->phase ? names->phase : DEFAULT_PHASE;
}

/* Mode "off" watches operations only to find the training loop, and progress tells that for less. Before a
 * window, operations are recorded and thrown away, so that those still open can carry over. */
static void publish(void)
{
    RlsMode mode = session.mode;
    unsigned records = mode == RLS_MODE_NONE ? 0 : RLS_RECORDS_PROGRESS;
    if (mode >= RLS_MODE_SAMPLE && !session.kin.is_servant) {
        records |= session.paused ? RLS_RECORDS_PAUSED : RLS_RECORDS_OPERATIONS | RLS_RECORDS_CATEGORIES;
        if (session.underway)
            records |= mode == RLS_MODE_SAMPLE ? RLS_RECORDS_SAMPLES : RLS_RECORDS_CALLS;
    }
    if (!session.has_progress &&
        (mode == RLS_MODE_OFF || (records && session.left_out & RLS_RECORDS_OPERATIONS)))
        records |= RLS_RECORDS_LOOP;
    rlscope_binding_records = records & ~session.left_out;
}

static void set_mode(RlsMode mode)
{
    session.mode = mode;
    publish();
}

static void drain_tracks(RlsInstant now)
{
    for (RlsTrack *track = session.tracks; track; track = track->next)
        rls_track_drain(track, now, RLS_DRAIN_UNTIL_NOW, &session.milestones);
}

/* Writes all that happened up to now. With an end, that closes the file. */
static void cut(RlsInstant now, Rls__Trace__End *end)
{
    RlsMilestones *milestones = &session.milestones;
    drain_tracks(now);
    rls_sampler_drain(now.ns);
    if (!session.underway && !end)
        return;

    Rls__Trace__Status status = RLS__TRACE__STATUS__INIT;
    if (milestones->first_progress.time_ns) {
        status.first_progress = &milestones->first_progress;
        status.last_progress = &milestones->last_progress;
    }
    if (milestones->window_progress.time_ns)
        status.window_progress = &milestones->window_progress;
    status.first_operation_ns = milestones->first_operation_ns;
    status.last_operation_ns = milestones->last_operation_ns;
    status.reported = milestones->has_reported && !milestones->has_pushed ? &milestones->reported : NULL;
    status.end = end;
    rls_notes_fill(&status);
    Rls__Trace__Batch batch = RLS__TRACE__BATCH__INIT;
    batch.written_ns = now.ns;
    batch.status = &status;
    rls_writer_add(&batch, NULL);
    if (end)
        rls_writer_close();
}

static void tick(void)
{
    bool last = session.ending;
    Rls__Trace__End end = RLS__TRACE__END__INIT;
    end.window_closed = session.window_closed;
    if (rls_writer_get_path())
        cut(rls_clock_now(), last ? &end : NULL);
    if (last)
        rls_sampler_stop();
}

static void get_underway(void)
{
    session.underway = true;
    publish();
    if (session.mode != RLS_MODE_SAMPLE)
        return;
    rls_sampler_start();
    for (RlsTrack *track = session.tracks; track; track = track->next)
        rls_sampler_add_track(track);
}

static bool is_past_window(int64_t now_ns)
{
    return rls_window_end_ns && now_ns >= rls_window_end_ns;
}

/* The file stays open until a GPU plug-in has added what happened in the window. */
static int64_t end_after_window(int64_t now_ns)
{
    if (rls_gpu_has_plugin() && now_ns < rls_window_end_ns + RLS_GPU_PATIENCE_NS)
        return GPU_POLL_NS;
    if (rls_gpu_has_plugin())
        rls_notes_add(RLS_NOTE_GPU_STUCK);
    session.ending = true;
    rls_writer_wake();
    return 0;
}

static int64_t watch(void)
{
    int64_t now_ns = rls_clock_now().ns;
    if (!rls_writer_get_path()) {
        rls_window_release();
        return INT64_MAX;
    }
    if (session.mode == RLS_MODE_NONE)
        return session.window_closed && !session.ending ? end_after_window(now_ns) : INT64_MAX;
    if (!session.underway) {
        if (now_ns < rls_window_start_ns)
            return rls_window_start_ns - now_ns;
        get_underway();
        if (session.on_window)
            session.on_window();
    }
    if (is_past_window(now_ns)) {
        session.window_closed = true;
        set_mode(RLS_MODE_NONE);
        return end_after_window(now_ns);
    }
    int64_t sleep_ns = rls_sampler_watch(now_ns);
    return is_past_window(now_ns + (sleep_ns < RLS_CLOCK_SECOND ? sleep_ns : RLS_CLOCK_SECOND))
               ? rls_window_end_ns - now_ns
               : sleep_ns;
}

static const RlsWriterDuties duties = {tick, watch};

/* The name that a process without one tries at each attempt. Children are numbered in the order of their
 * births, which does not depend on who runs first. */
static void propose_name(RlsName name, unsigned attempt)
{
    const char *parent = session.kin.parent;
    unsigned number = session.birth_order + attempt;
    if (number == 0)
        set_name(name, MAIN_PROCESS);
    else if (!*parent || strcmp(parent, MAIN_PROCESS) == 0)
        snprintf(name, sizeof(RlsName), "worker %u", number);
    else
        snprintf(name, sizeof(RlsName), strstr(parent, "worker ") ? "%.1000s.%u" : "%.1000s worker %u",
                 parent, number);
}

/* Finds a free place for the next file, and settles the name of the process. */
static char *claim(Names *names)
{
    RlsName wanted;
    set_name(wanted, names->process);
    const char *phase = get_phase(names);
    for (unsigned attempt = 0;; attempt++) {
        if (!*wanted)
            propose_name(names->process, attempt);
        else if (attempt)
            snprintf(names->process, sizeof(RlsName), "%.1000s (%u)", wanted, attempt + 1);
        if (!*wanted && session.kin.elders) {
            session.kin.elders -=
                !rls_place_is_taken(session.directory, names->process, phase, session.file_count);
            continue;
        }
        while (*session.kin.former &&
               rls_place_is_taken(session.directory, wanted, phase, session.file_count))
            session.file_count++;
        char *path = rls_place_claim(session.directory, names->process, phase, session.file_count);
        if (!path && errno == EEXIST)
            continue;
        /* A task's script may run several programs, which all have its rank. */
        bool is_rank = session.by_launcher && session.kin.rank >= 0 && !session.file_count;
        if (path && attempt && !is_rank && (*wanted || !(session.by_launcher || session.birth_order)))
            say("rlscope: warning: %s: already holds a trace of process '%s', so this one is '%s'; give each "
                "run a folder of its own\n",
                session.directory, *wanted ? wanted : MAIN_PROCESS, names->process);
        return path;
    }
}

/* Goes on in a new file. On failure, the one before stays in use. */
static int open_file(Names *names)
{
    char *path = claim(names);
    if (!path)
        return errno;
    RlsInstant start = session.unopened ? session.forked : rls_clock_now();
    if (rls_writer_get_path()) {
        Rls__Trace__End end = RLS__TRACE__END__INIT;
        end.next_machine = names->machine;
        end.next_process = names->process;
        end.next_phase = names->phase;
        cut(start, &end);
    } else {
        drain_tracks(start); /* of an earlier recording */
    }
    if (session.announces && strcmp(names->process, session.names.process) != 0)
        rls_kin_announce(session.directory, names->process);
    session.names = *names;
    session.file_count++;
    session.milestones = (RlsMilestones){0};
    rls_notes_reset(!session.underway && !session.unopened);

    Rls__Trace__Header header = RLS__TRACE__HEADER__INIT;
    header.machine = names->machine;
    header.process = names->process;
    header.phase = (char *)get_phase(names);
    header.automatic_phases = !*names->phase;
    header.mode = (char *)rlscope_binding_name_mode(session.mode);
    header.pid = session.pid;
    header.parent_process = session.kin.parent;
    header.window_start_ns = rls_window_start_ns;
    header.window_end_ns = rls_window_end_ns;
    header.epoch_offset_ns = rls_clock_epoch_offset_ns;
    header.recorder_version = RLS_RELEASE;
    Rls__Trace__Batch first = RLS__TRACE__BATCH__INIT;
    first.written_ns = start.ns;
    first.header = &header;
    int error = rls_writer_open(path, &first);
    rls_writer_wake();
    return error ? error : rls_writer_start(&duties);
}

static int give_up(const char *directory, int error)
{
    say("rlscope: warning: %s: cannot record: %s; the job runs on unrecorded\n", directory, strerror(error));
    set_mode(RLS_MODE_NONE);
    rls_writer_close();
    return error;
}

static int open_first_file(Names *names)
{
    int64_t now_ns = rls_clock_now().ns;
    if (is_past_window(now_ns))
        set_mode(RLS_MODE_NONE);
    int error = session.mode == RLS_MODE_NONE ? 0 : open_file(names);
    session.unopened = false;
    if (error)
        return give_up(session.directory, error);
    if (session.mode != RLS_MODE_NONE)
        rls_window_hold(session.directory);
    if (now_ns >= rls_window_start_ns)
        get_underway();
    return 0;
}

/* The writer runs only while a thread with a track does. It can then never keep a process alive whose own
 * threads have all ended. */
static RlsTrack *attach(void)
{
    if (session.kin.is_servant)
        return NULL;
    if (session.unopened) {
        Names names = session.names;
        open_first_file(&names);
    }
    if (rls_session_track || session.mode == RLS_MODE_NONE)
        return rls_session_track;
    RlsTrack *track = calloc(1, sizeof *track);
    if (!track || pthread_setspecific(session.track_key, track) != 0) {
        free(track);
        return NULL;
    }
    rls_track_init(track, gettid() == session.pid ? 0 : ++session.thread_count, rls_clock_now());
    if (gettid() == session.pid) {
        memcpy(track->depth, session.inherited_depth, sizeof track->depth);
        memset(session.inherited_depth, 0, sizeof session.inherited_depth);
    }
    track->link = &session.tracks;
    track->next = session.tracks;
    if (track->next)
        track->next->link = &track->next;
    session.tracks = rls_session_track = track;
    rls_sampler_add_track(track);
    rls_writer_start(&duties);
    return track;
}

static void remove_track(RlsTrack *track)
{
    *track->link = track->next;
    if (track->next)
        track->next->link = track->link;
    free(track);
}

static void on_thread_exit(void *track)
{
    RLS_LOCKED;
    RlsInstant now = rls_clock_now();
    rls_track_drain(track, now, RLS_DRAIN_AND_CLOSE, &session.milestones);
    rls_sampler_remove_track(track, now.ns);
    remove_track(track);
    rls_session_track = NULL;
    rls_writer_await_room();
    if (!session.tracks)
        rls_writer_stop();
    if (session.tracks)
        rls_writer_start(&duties);
}

static void before_fork(void)
{
    RlsLock lock = rls_lock_acquire();
    session.fork_lock = lock;
    session.fork_count++;
}

static void after_fork(void)
{
    RlsLock lock = session.fork_lock;
    rls_lock_release(&lock);
}

static void after_fork_in_child(void)
{
    rls_writer_forget();
    rls_sampler_forget();
    if (rls_session_track)
        memcpy(session.inherited_depth, rls_session_track->depth, sizeof session.inherited_depth);
    for (RlsTrack *track = session.tracks, *next; track; track = next) {
        next = track->next;
        free(track);
    }
    session.tracks = rls_session_track = NULL;
    pthread_setspecific(session.track_key, NULL);

    /* The child of a child that never recorded, as a daemon is, takes that one's place. */
    if (!session.unopened)
        set_name(session.kin.parent, session.names.process);
    if (!session.unopened || session.kin.is_servant)
        session.birth_order = session.fork_count;
    session.kin.is_servant = false;
    session.kin.elders = 0;
    set_name(session.kin.former, "");
    set_name(session.names.process, "");
    session.pid = getpid();
    session.thread_count = session.fork_count = session.file_count = 0;
    session.has_progress = session.window_closed = false;
    publish();
    session.forked = rls_clock_now();
    session.unopened = session.mode != RLS_MODE_NONE;
    after_fork();
}

/* Gets all but the first file ready. */
static int prepare(const char *directory, RlsMode mode, Names *names)
{
    fstat(STDERR_FILENO, &session.standard_error);
    char *resolved = rls_place_resolve(directory);
    if (!resolved)
        return errno;
    free(session.directory);
    session.directory = resolved;
    if (!session.pid) {
        int error = pthread_key_create(&session.track_key, on_thread_exit);
        if (error || (error = pthread_atfork(before_fork, after_fork, after_fork_in_child)))
            return error;
        session.pid = getpid();
        rls_clock_init();
    }
    if (!*names->machine)
        gethostname(names->machine, sizeof(RlsName) - 1);
    session.file_count = 0;
    session.ending = session.paused = session.has_progress = session.underway = false;
    set_mode(mode);
    return 0;
}

static int start(const char *directory, RlsMode mode, Names *names)
{
    int error = prepare(directory, mode, names);
    return error ? give_up(directory, error) : open_first_file(names);
}

static Names rename_parts(Names names, const char *process, const char *machine, const char *phase)
{
    set_name(names.machine, machine);
    set_name(names.process, process);
    set_name(names.phase, phase);
    return names;
}

int rlscope_binding_start(const char *directory, RlsMode mode, const char *process, const char *machine,
                          const char *phase)
{
    RLS_LOCKED;
    if (session.by_launcher || session.mode != RLS_MODE_NONE || rls_writer_get_path())
        return EALREADY;
    session.announces = true;
    session.names = (Names){0};
    Names names = rename_parts(session.names, process, machine, phase);
    int error = prepare(directory, mode, &names);
    error = error ? error : open_first_file(&names);
    attach();
    return error;
}

RlsMode rlscope_binding_get_mode(void)
{
    return session.mode;
}

char *rlscope_binding_dup_directory(void)
{
    RLS_LOCKED;
    return session.directory ? strdup(session.directory) : NULL;
}

char *rlscope_binding_dup_process(void)
{
    RLS_LOCKED;
    return *session.names.process ? strdup(session.names.process) : NULL;
}

void rlscope_binding_attach(void)
{
    rls_session_attach();
}

void rlscope_binding_on_window(void (*opened)(void))
{
    RLS_LOCKED;
    session.on_window = opened;
}

void rls_session_keep_writing(void)
{
    rls_writer_start(&duties);
}

void rls_session_pause(bool paused)
{
    RLS_LOCKED;
    session.paused = paused;
    publish();
}

void rls_session_see_progress(void)
{
    RLS_LOCKED;
    session.has_progress = true;
    publish();
}

RlsTrack *rls_session_attach(void)
{
    RLS_LOCKED;
    return attach();
}

void rls_session_drain(RlsTrack *track)
{
    RLS_LOCKED;
    RlsInstant now = rls_clock_now();
    rls_track_drain(track, now, RLS_DRAIN_ALL, &session.milestones);
    if (track->samples)
        rls_samples_drain(track->samples, now.ns);
    rls_writer_await_room();
}

int rls_session_move(const char *directory, const char *process, const char *machine, const char *phase)
{
    RLS_LOCKED;
    if (session.kin.is_servant)
        return 0;
    Names names = rename_parts(session.names, process, machine, phase);
    int error = 0;
    if (!session.directory && directory && !session.by_launcher)
        error = start(directory, RLS_MODE_TRACE, &names);
    else if (session.unopened)
        error = open_first_file(&names);
    else if (session.mode != RLS_MODE_NONE && (strcmp(names.machine, session.names.machine) != 0 ||
                                               strcmp(names.process, session.names.process) != 0 ||
                                               strcmp(names.phase, session.names.phase) != 0))
        error = open_file(&names);
    attach();
    rls_writer_await_room();
    return error;
}

int rls_session_add_metadata(const char *key, const char *value)
{
    RLS_LOCKED;
    attach();
    RlsName cut_key, cut_value;
    set_name(cut_key, key);
    set_name(cut_value, value);
    Rls__Trace__Entry entry = RLS__TRACE__ENTRY__INIT, *entries = &entry;
    entry.key = cut_key;
    entry.value = cut_value;
    Rls__Trace__Batch batch = RLS__TRACE__BATCH__INIT;
    batch.written_ns = rls_clock_now().ns;
    batch.n_metadata = 1;
    batch.metadata = &entries;
    rls_writer_add(&batch, NULL);
    rls_writer_await_room();
    return 0;
}

bool rls_session_names_process(const char *operation)
{
    RLS_LOCKED;
    char bracketed[sizeof(RlsName) + 2];
    snprintf(bracketed, sizeof bracketed, "[%s]", session.names.process);
    return strcmp(operation, bracketed) == 0;
}

int rls_session_dump(bool wait)
{
    if (wait)
        rls_gpu_collect(false, RLS_GPU_PATIENCE_NS);
    RLS_LOCKED;
    if (!rls_writer_get_path() || !attach())
        return 0;
    if (wait)
        return rls_writer_flush();
    rls_writer_wake();
    return 0;
}

void rls_session_print(void)
{
    RLS_LOCKED;
    if (attach() && rls_writer_get_path())
        say("rlscope: recording process '%s' in %s\n", session.names.process, rls_writer_get_path());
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

static void join_job(Names *names)
{
    RlsKin *kin = &session.kin;
    rls_kin_begin(kin, session.directory);
    session.birth_order = *kin->parent != '\0';
    if (*kin->former)
        set_name(names->process, kin->former);
    else if (kin->rank >= 0 && !kin->is_servant)
        snprintf(names->process, sizeof(RlsName), "rank %ld", kin->rank);
    if (kin->is_servant) {
        session.names = *names;
        session.unopened = true;
        session.underway = rls_clock_now().ns >= rls_window_start_ns;
        publish();
    } else {
        open_first_file(names);
    }
    set_name(kin->former, "");
    rls_kin_end(kin);
}

__attribute__((constructor)) static void on_load(void)
{
    const char *directory = secure_getenv(RLS_ENV_DIRECTORY), *mode_name = getenv(RLS_ENV_MODE);
    if (!directory)
        return;
    RLS_LOCKED;
    if (session.directory)
        return;
    session.by_launcher = session.announces = true;
    session.left_out = read_left_out();
    rls_window_read_environment();
    rls_host_arrive(directory);
    if (is_past_window(rls_clock_read(CLOCK_REALTIME) + rls_clock_shift_ns))
        return;
    RlsMode mode = mode_name ? rlscope_binding_parse_mode(mode_name) : RLS_MODE_NONE;
    Names names = {0};
    int error = prepare(directory, mode == RLS_MODE_NONE ? RLS_MODE_TRACE : mode, &names);
    if (error)
        give_up(directory, error);
    else
        join_job(&names);
    attach();
}

/* Leaves the work to the writer, as exit() may come from a signal handler that interrupted malloc(). */
__attribute__((destructor)) void rlscope_binding_stop(void)
{
    if (session.pid != getpid())
        return;
    rls_gpu_collect(true, RLS_GPU_PATIENCE_NS);
    if (!session.forked.ns) /* the loader's lock may not have survived a fork */
        rls_gpu_excuse_absence();
    RLS_LOCKED;
    set_mode(RLS_MODE_NONE);
    session.unopened = false;
    if (!rls_writer_get_path() && !session.window_closed)
        return;
    session.ending = true;
    int error = rls_writer_start(&duties);
    if (error || (error = rls_writer_flush()))
        say("rlscope: warning: %s: part of the trace of process '%s' could not be written: %s\n",
            session.directory, session.names.process,
            error == ENOBUFS ? "the disk is too slow" : strerror(error));
    session.window_closed = false;
    rls_window_release();
}

void rlscope_binding_stop_from_handler(void)
{
    if (session.mode == RLS_MODE_NONE || session.unopened || session.pid != getpid())
        return;
    rls_gpu_collect(true, RLS_CLOCK_SECOND);
    session.ending = true;
    rls_writer_flush_from_handler();
}
