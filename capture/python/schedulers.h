/* Which asyncio task or greenlet is running in a thread. */
#pragma once

#include "capture/python/thread.h"

typedef struct {
    const void *owner; /* NULL for the thread itself */
    bool inherits;     /* what the thread has open */
} RlsRunner;

/* Whether the job has loaded greenlet. */
bool rls_runner_may_be_greenlet(void);
/* Whether it is sure, without asking a scheduler, that each thread runs itself. */
bool rls_runner_is_thread(void);
RlsRunner rls_runner_find(RlsThread *thread);
