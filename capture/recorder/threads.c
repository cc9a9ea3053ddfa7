#include "capture/recorder/threads.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#include "capture/channel/system-calls.h"
#include "capture/recorder/connection.h"
#include "capture/recorder/sampler.h"
#include "capture/recorder/session-private.h"

/* Beyond this many, a thread takes a free track of any name. */
#define MAX_NAMED_TRACKS 256

_Thread_local RlsTrack *rls_current_track;

static struct {
    RlsTrack *all, *free; /* tracks are never freed */
    uint32_t numbered, forks;
    uint64_t inherited_depth[RLS_STACKS];
    pthread_key_t key; /* holds a helper's track too */
    RlsLock fork_lock;
} threads;

void rls_threads_for_each(void (*visit)(RlsTrack *track))
{
    for (RlsTrack *track = threads.all; track; track = track->next)
        if (track->tid)
            visit(track);
}

/* A thread that was given no name has the program's. */
static void read_name(char name[RLS_THREAD_NAME_BYTES])
{
    memset(name, 0, RLS_THREAD_NAME_BYTES);
    prctl(PR_GET_NAME, name);
    if (strncmp(name, program_invocation_short_name, RLS_THREAD_NAME_BYTES - 1) == 0)
        memset(name, 0, RLS_THREAD_NAME_BYTES);
}

/* Threads are often numbered, and a longer number cuts off the end of the name. */
static bool are_named_alike(const char *a, const char *b)
{
    bool has_number = false;
    for (;; a++, b++) {
        has_number |= isdigit((unsigned char)*a) && isdigit((unsigned char)*b);
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (!*a || *a != *b)
            return *a == *b || (has_number && (!*a || !*b));
    }
}

static RlsTrack *track_new(void)
{
    RlsTrack *track = calloc(1, sizeof *track);
    void *area = mmap(NULL, sizeof *track->area, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!track || area == MAP_FAILED) {
        free(track);
        if (area != MAP_FAILED)
            munmap(area, sizeof *track->area);
        return NULL;
    }
    track->area = area;
    track->slots = track->first_slots;
    track->slot_room = sizeof track->first_slots / sizeof *track->first_slots;
    track->slot_count = RLS_STACK_SLOTS;
    track->next = threads.all;
    return threads.all = track;
}

/* name is NULL for a helper, which any track suits. The main thread needs one that has no number. */
static RlsTrack *take_track(const char *name, bool is_main)
{
    RlsTrack **best = NULL;
    for (RlsTrack **link = &threads.free; *link; link = &(*link)->next_free) {
        bool is_unnumbered = !(*link)->number;
        if (!name || (is_main ? is_unnumbered : !is_unnumbered && are_named_alike((*link)->name, name))) {
            best = link;
            break;
        }
        if (!is_main && (is_unnumbered || (!best && threads.numbered >= MAX_NAMED_TRACKS)))
            best = link;
    }
    if (!best)
        return track_new();
    RlsTrack *track = *best;
    *best = track->next_free;
    return track;
}

static void give_back(RlsTrack *track)
{
    for (RlsStack stack = 0; stack < RLS_STACKS; stack++)
        for (uint64_t depth = 0; depth < track->depth[stack] && depth < RLS_MAX_DEPTH; depth++)
            track->slots[depth * RLS_STACKS + stack].label = RLS_NO_LABEL;
    memset(track->depth, 0, sizeof track->depth);
    track->slot_count = RLS_STACK_SLOTS;
    track->free_slot = RLS_NO_SPAN;
    track->tid = 0;
    track->next_free = threads.free;
    threads.free = track;
}

static void detach(RlsTrack *track)
{
    rls_track_finish(track);
    rls_current_track = NULL;
    pthread_setspecific(threads.key, NULL);
    /* The collector would take the main thread's last events for those of the next thread. */
    if (track->tid == rls_session.pid && !track->is_helper)
        track->tid = 0;
    else
        give_back(track);
}

/* helper_name is NULL unless the thread is a helper. */
static RlsTrack *attach(const char *helper_name)
{
    bool is_helper = helper_name != NULL;
    pid_t tid = rls_gettid();
    bool is_main = tid == rls_session.pid && !is_helper;
    char name[RLS_THREAD_NAME_BYTES];
    read_name(name);
    RlsTrack *track = take_track(is_helper ? NULL : name, is_main);
    if (!track)
        return NULL;
    if (pthread_setspecific(threads.key, track) != 0) {
        give_back(track);
        return NULL;
    }
    if (is_main) {
        memcpy(track->depth, threads.inherited_depth, sizeof track->depth);
        memset(threads.inherited_depth, 0, sizeof threads.inherited_depth);
    }
    if (!is_helper && !track->number) {
        track->number = is_main ? 0 : ++threads.numbered;
        memcpy(track->name, name, sizeof name);
    }
    track->tid = tid;
    track->is_helper = is_helper;
    snprintf(track->shown_name, sizeof track->shown_name, "%s", is_helper ? helper_name : track->name);
    track->uses_tsc = rls_session.settings.uses_tsc;
    rls_track_interrupt(track);
    rls_track_connect(track);
    return track;
}

RlsTrack *rls_threads_attach(void)
{
    RlsState state = rls_session.state;
    if (rls_current_track || (state != RLS_STATE_UNOPENED && !rls_session_is_active()))
        return rls_current_track;
    RLS_LOCKED;
    int error = rls_session_open();
    if (error)
        rls_session_warn_unrecorded(rls_session.settings.directory, error);
    if (!rls_session_is_active())
        return NULL;
    RlsTrack *as_helper = pthread_getspecific(threads.key);
    if (as_helper)
        detach(as_helper);
    return rls_current_track = attach(NULL);
}

void rlscope_binding_attach(void)
{
    RlsTrack *track = rls_threads_attach();
    if (track)
        rls_track_checkpoint(track);
}

void rlscope_binding_adopt_thread(const char *name)
{
    RLS_LOCKED;
    if (rls_session_is_active() && rls_session.settings.mode == RLS_MODE_SAMPLE &&
        !pthread_getspecific(threads.key))
        attach(name);
}

__attribute__((noinline)) static void detach_with_lock(RlsTrack *track)
{
    RLS_LOCKED;
    detach(track);
}

/* Python ends a daemon thread with pthread_exit(). AddressSanitizer does not see the frames go that this
 * unwinds, and would take ours, which come in their place, for overflows of those. */
static void on_thread_exit(void *track)
{
#ifdef __SANITIZE_ADDRESS__
    const size_t bytes = 16 << 10;
    __asan_unpoison_memory_region((char *)__builtin_frame_address(0) - bytes, bytes);
#endif
    detach_with_lock(track);
}

static void before_fork(void)
{
    RlsLock lock = rls_lock_acquire();
    threads.fork_lock = lock;
    threads.forks++;
}

static void after_fork(void)
{
    RlsLock lock = threads.fork_lock;
    rls_lock_release(&lock);
}

/* The child has none of the timers, and the areas are still its parent's until it connects. */
static void after_fork_in_child(void)
{
    if (rls_current_track)
        memcpy(threads.inherited_depth, rls_current_track->depth, sizeof threads.inherited_depth);
    rls_current_track = NULL;
    pthread_setspecific(threads.key, NULL);
    threads.free = NULL;
    for (RlsTrack *track = threads.all; track; track = track->next) {
        rls_sampler_forget(track);
        track->number = track->generation = 0;
        give_back(track);
    }
    uint32_t order = threads.forks;
    threads.numbered = threads.forks = 0;
    rls_session_follow_fork(order);
    after_fork();
}

int rls_threads_follow(void)
{
    int error = pthread_key_create(&threads.key, on_thread_exit);
    return error ? error : pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
