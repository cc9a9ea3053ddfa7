/* What is being recorded, and the writer's rounds: cuts, and the window. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "capture/recorder/environment.h"
#include "capture/recorder/gpu.h"
#include "capture/recorder/launchers.h"
#include "capture/recorder/notes.h"
#include "capture/recorder/sampler.h"
#include "capture/recorder/session-private.h"
#include "capture/recorder/window.h"

#define GPU_POLL_NS (10 * RLS_CLOCK_MILLISECOND)

RlsSession rls_session;
atomic_uint rlscope_binding_records;

/* Says nothing if the job has put another file in the place of standard error. */
void rls_session_say(const char *format, ...)
{
    struct stat now;
    if (fstat(STDERR_FILENO, &now) != 0 || now.st_dev != rls_session.standard_error.st_dev ||
        now.st_ino != rls_session.standard_error.st_ino)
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

/* Mode "off" watches operations only to find the training loop, and progress tells that for less. Before a
 * window, operations are recorded and thrown away, so that those still open can carry over. */
void rls_session_publish(void)
{
    RlsMode mode = rls_session.mode;
    unsigned records = mode == RLS_MODE_NONE ? 0 : RLS_RECORDS_PROGRESS;
    if (mode >= RLS_MODE_SAMPLE && !rls_session.kin.is_servant) {
        records |= rls_session.paused ? RLS_RECORDS_PAUSED : RLS_RECORDS_OPERATIONS | RLS_RECORDS_CATEGORIES;
        if (rls_session.underway)
            records |= mode == RLS_MODE_SAMPLE ? RLS_RECORDS_SAMPLES : RLS_RECORDS_CALLS;
    }
    if (!rls_session.has_progress &&
        (mode == RLS_MODE_OFF || (records && rls_session.left_out & RLS_RECORDS_OPERATIONS)))
        records |= RLS_RECORDS_LOOP;
    rlscope_binding_records = records & ~rls_session.left_out;
}

void rls_session_set_mode(RlsMode mode)
{
    rls_session.mode = mode;
    rls_session_publish();
}

void rls_session_drain_tracks(RlsInstant now)
{
    for (RlsTrack *track = rls_session.tracks; track; track = track->next)
        rls_track_drain(track, now, RLS_DRAIN_UNTIL_NOW, &rls_session.milestones);
}

/* Writes all that happened up to now. With an end, that closes the file. */
void rls_session_cut(RlsInstant now, Rls__Trace__End *end)
{
    RlsMilestones *milestones = &rls_session.milestones;
    rls_session_drain_tracks(now);
    rls_sampler_drain(now.ns, end || milestones->has_new_operation);
    milestones->has_new_operation = false;
    if (!rls_session.underway && !end)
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
    bool last = rls_session.ending;
    Rls__Trace__End end = RLS__TRACE__END__INIT;
    end.window_closed = rls_session.window_closed;
    if (rls_writer_get_path())
        rls_session_cut(rls_clock_now(), last ? &end : NULL);
    if (last)
        rls_sampler_stop();
}

static int read_sample_rate(void)
{
    const char *text = getenv(RLS_ENV_SAMPLE_HZ);
    int hertz = rls_parse_count(text);
    if (hertz >= 1 && hertz <= RLS_SAMPLER_MAX_HZ)
        return hertz;
    if (text && *text)
        rls_session_say("rlscope: warning: %s=%.40s is ignored; give a whole number from 1 to %d\n",
                        RLS_ENV_SAMPLE_HZ, text, RLS_SAMPLER_MAX_HZ);
    return 0;
}

void rls_session_get_underway(void)
{
    rls_session.underway = true;
    rls_session_publish();
    if (rls_session.mode != RLS_MODE_SAMPLE)
        return;
    rls_sampler_start(read_sample_rate());
    for (RlsTrack *track = rls_session.tracks; track; track = track->next)
        rls_sampler_add_track(track);
}

bool rls_session_is_past_window(int64_t now_ns)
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
    rls_session.ending = true;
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
    if (rls_session.mode == RLS_MODE_NONE)
        return rls_session.window_closed && !rls_session.ending ? end_after_window(now_ns) : INT64_MAX;
    if (!rls_session.underway) {
        if (now_ns < rls_window_start_ns)
            return rls_window_start_ns - now_ns;
        rls_session_get_underway();
        if (rls_session.on_window)
            rls_session.on_window();
    }
    if (rls_session_is_past_window(now_ns)) {
        rls_session.window_closed = true;
        rls_session_set_mode(RLS_MODE_NONE);
        return end_after_window(now_ns);
    }
    int64_t sleep_ns = rls_sampler_watch(now_ns);
    return rls_session_is_past_window(now_ns + (sleep_ns < RLS_CLOCK_SECOND ? sleep_ns : RLS_CLOCK_SECOND))
               ? rls_window_end_ns - now_ns
               : sleep_ns;
}

static const RlsWriterDuties duties = {tick, watch};

int rls_session_start_writer(void)
{
    return rls_writer_start(&duties);
}

RlsMode rlscope_binding_get_mode(void)
{
    return rls_session.mode;
}

void rlscope_binding_on_window(void (*opened)(void))
{
    RLS_LOCKED;
    rls_session.on_window = opened;
}

void rls_session_keep_writing(void)
{
    rls_session_start_writer();
}

void rls_session_pause(bool paused)
{
    RLS_LOCKED;
    rls_session.paused = paused;
    rls_session_publish();
}

void rls_session_see_progress(void)
{
    RLS_LOCKED;
    rls_session.has_progress = true;
    rls_session_publish();
}

int rls_session_add_metadata(const char *key, const char *value)
{
    RLS_LOCKED;
    rls_session_add_thread();
    RlsName cut_key, cut_value;
    rls_name_set(cut_key, key);
    rls_name_set(cut_value, value);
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

int rls_session_dump(bool wait)
{
    if (wait)
        rls_gpu_collect(false, RLS_GPU_PATIENCE_NS);
    RLS_LOCKED;
    if (!rls_writer_get_path() || !rls_session_add_thread())
        return 0;
    if (wait)
        return rls_writer_flush();
    rls_writer_wake();
    return 0;
}

void rls_session_print(void)
{
    RLS_LOCKED;
    if (rls_session_add_thread() && rls_writer_get_path())
        rls_session_say("rlscope: recording process '%s' in %s\n", rls_session.names.process,
                        rls_writer_get_path());
}
