/* Tells from inside a signal handler whose code was interrupted. It never unwinds, and reads nothing that can
 * fault. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#define RLS_PROBE_WORDS 512

typedef struct {
    uintptr_t address;
    uint32_t label; /* RLS_NO_LABEL if the address is in no known library */
    bool idle;      /* in a thread that only serves others, this would be waiting and not work */
} RlsProbe;

/* How many calls into a shared BLAS the thread's samples have met. */
extern _Thread_local unsigned rls_probe_kernel_calls;
/* Such a call's return address outlives it on the stack, where a later call by another library can pass over
 * it and be taken for it. This erases the few that were met, so one operation's cannot mislead in the next.
 * It is for the thread itself, outside the handler. */
void rls_probe_erase_stale_calls(void);

/* context is the handler's third argument. buffer spares its stack, which may be small. */
RlsProbe rls_probe(const void *context, uintptr_t buffer[RLS_PROBE_WORDS]);

/* Kept, as a system call is a large part of a sample's cost. A forked child sets it to 0. */
extern _Thread_local pid_t rls_probe_tid;

static inline pid_t rls_probe_get_tid(void)
{
    return rls_probe_tid ? rls_probe_tid : (rls_probe_tid = gettid());
}
