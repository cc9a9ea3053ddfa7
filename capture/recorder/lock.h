/* The one lock over the recorder's shared state. Recording an event does not take it.
 *
 * Its holder can be neither cancelled nor interrupted by a signal, so a handler that calls exit() or fork()
 * never finds it held by its own thread. Releasing it restores errno. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

typedef struct {
    sigset_t signals;
    int cancel_state;
    int saved_errno;
} RlsLock;

RlsLock rls_lock_acquire(void);
void rls_lock_release(const RlsLock *lock);
/* For work that can wait. A thread that forks holds the lock while the job's own handlers run, and one of
 * those may be waiting for the caller. */
bool rls_lock_is_busy(void);
/* Holds the lock to the end of the scope. */
#define RLS_LOCKED __attribute__((cleanup(rls_lock_release), unused)) RlsLock lock = rls_lock_acquire()
