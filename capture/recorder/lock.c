#include "capture/recorder/lock.h"

#include <errno.h>
#include <stdatomic.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_held;

RlsLock rls_lock_acquire(void)
{
    RlsLock lock = {.saved_errno = errno};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &lock.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &lock.cancel_state);
    pthread_mutex_lock(&mutex);
    is_held = true;
    return lock;
}

void rls_lock_release(const RlsLock *lock)
{
    is_held = false;
    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(lock->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &lock->signals, NULL);
    errno = lock->saved_errno;
}

bool rls_lock_is_busy(void)
{
    return atomic_load_explicit(&is_held, memory_order_relaxed);
}
