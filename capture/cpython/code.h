/* Tells the function, the file and the line of a Python frame, from its code object. */
#pragma once

#include "capture/cpython/frames.h"

/* Longer texts are cut. */
#define RLS_FUNCTION_BYTES 256
#define RLS_FILE_BYTES 1024

typedef struct {
    uint32_t
        line; /* 0 for a frame that Python does not show: it has not started, or is the interpreter's own */
    uint32_t first_line;
    char texts[RLS_FUNCTION_BYTES + RLS_FILE_BYTES]; /* the qualified name, a zero, the file, a zero */
} RlsPythonPlace;

/* Returns how many bytes of self it filled, or 0 if no live code object is there. It uses the stack's scratch
 * space. Python 3.10 has no qualified names, and gives the plain one. */
size_t rls_python_place_read(RlsPythonPlace *self, const RlsInterpreter *interpreter, RlsMemory memory,
                             RlsPythonStack *stack, size_t index);

/* The recorder counts the code objects that are freed, in so many classes by address. What is known of an
 * address holds until its count changes. */
#define RLS_CODE_CLASSES 4096

static inline unsigned rls_code_get_class(uint64_t address)
{
    return (address * UINT64_C(0x9e3779b97f4a7c15) >> 32) % RLS_CODE_CLASSES;
}
