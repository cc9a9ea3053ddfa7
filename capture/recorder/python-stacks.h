/* Writes a thread's Python stack into its ring, from the signal handler. Each place is named once, while its
 * code is sure to be alive, and is from then on known by its slot in a cache that the collector mirrors. */
#pragma once

#include "capture/channel/layout.h"

typedef struct {
    uint64_t code;
    int32_t offset;
    uint32_t freed; /* the count of the code's class when it was named */
    uint32_t stack; /* the number of the last one that used it */
} RlsCachedPlace;

typedef struct {
    RlsPythonFrame frame;
    uint16_t slot;
} RlsSlottedFrame;

/* Starts zeroed. */
typedef struct {
    uint32_t generation; /* of the connection that has the places */
    uint32_t count;      /* of stacks */
    uint32_t last_count, last_freed;
    RlsSlottedFrame last[RLS_MAX_FRAMES]; /* the last stack, the outermost first */
    RlsPythonStack stack;
    RlsPlaceRecord place;
    RlsStackRecord record;
    RlsCachedPlace cache[RLS_PLACE_SLOTS];
} RlsPythonSampler;

/* The stack is read directly. What is not sure to be mapped is read by the kernel, which fails where we would
 * fault. */
typedef struct {
    pid_t tid;
    uintptr_t stack_start, stack_end;
} RlsOwnMemory;

bool rls_python_stacks_exist(void);
/* With the lock: tells the collector of the interpreter, and returns the calling thread's PyThreadState or 0.
 */
uint64_t rls_python_stacks_announce(void);
/* Returns the flags for the sample that is to follow. */
unsigned rls_python_stacks_write(RlsPythonSampler *self, RlsThreadArea *area, RlsOwnMemory own);
