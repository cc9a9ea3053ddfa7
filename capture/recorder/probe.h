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

/* context is the handler's third argument. buffer spares its stack, which may be small. */
RlsProbe rls_probe(const void *context, uintptr_t buffer[RLS_PROBE_WORDS]);

/* Kept, as a system call is a large part of a sample's cost. A forked child sets it to 0. */
extern _Thread_local pid_t rls_probe_tid;

static inline pid_t rls_probe_get_tid(void)
{
    return rls_probe_tid ? rls_probe_tid : (rls_probe_tid = gettid());
}
