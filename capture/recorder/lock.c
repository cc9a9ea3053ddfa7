#include "capture/recorder/lock.h"

#include <errno.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

RlsLock rls_lock_acquire(void)
{
    RlsLock lock = {.saved_errno = errno};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &lock.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &lock.cancel_state);
    pthread_mutex_lock(&mutex);
    return lock;
}

void rls_lock_release(const RlsLock *lock)
{
    pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(lock->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &lock->signals, NULL);
    errno = lock->saved_errno;
}
