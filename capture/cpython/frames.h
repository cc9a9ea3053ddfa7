/* Walks a Python thread's chain of frames. */
#pragma once

#include "capture/cpython/interpreter.h"

/* Divides every page size, so a block is mapped whole or not at all. */
#define RLS_BLOCK_BYTES 4096
/* Of a deeper stack, so many frames are kept at each end. */
#define RLS_INNER_FRAMES 192
#define RLS_OUTER_FRAMES 64
#define RLS_MAX_FRAMES (RLS_INNER_FRAMES + RLS_OUTER_FRAMES)
/* The walk ends here, and the outer frames are then left out too. */
#define RLS_MAX_WALKED_FRAMES 4096

typedef struct {
    uint64_t code;
    int64_t offset; /* of the instruction in bytes; negative before the first */
} RlsPythonFrame;

typedef struct {
    RlsPythonFrame frames[RLS_MAX_FRAMES]; /* the innermost first */
    uint32_t count;
    bool has_gap; /* frames are left out after the first RLS_INNER_FRAMES */
    char scratch[8192];
} RlsPythonStack;

/* Returns false if the chain is not whole, as in the few instructions in which a call links its frame. */
bool rls_python_stack_read(RlsPythonStack *self, const RlsInterpreter *interpreter, RlsMemory memory,
                           uint64_t thread_state);
/* The same, for a thread that stands still in a signal handler. Where a call from C has not yet linked its
 * frame, the stack is that of its caller. On Python 3.12, over 1% of the samples of a job that runs many
 * generators fall there. */
bool rls_python_stack_read_interrupted(RlsPythonStack *self, const RlsInterpreter *interpreter,
                                       RlsMemory memory, uint64_t thread_state);
