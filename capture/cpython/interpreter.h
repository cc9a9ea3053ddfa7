/* A CPython interpreter, as far as its stacks need. It is read without its help and without its locks, from a
 * signal handler or from another process, so nothing in this folder allocates, and nothing trusts a pointer.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "capture/cpython/offsets.h"

/* Returns false for what is not mapped. */
typedef bool RlsReadMemory(void *data, uint64_t address, void *buffer, size_t size);

/* A process's memory. The last three are optional, and spare a thread that reads itself a system call. */
typedef struct {
    RlsReadMemory *read;
    void *data;
    RlsReadMemory *read_held;          /* for the members of a code object that has been found alive */
    uint64_t frames_start, frames_end; /* can be read in place */
} RlsMemory;

static inline bool rls_lies_in(uint64_t address, size_t size, uint64_t start, uint64_t end)
{
    return address >= start && address < end && size <= end - address;
}

/* All zeros in a process without Python. */
typedef struct {
    uint32_t minor_version;
    uint64_t runtime, runtime_bytes; /* _PyRuntime, which holds the GIL */
    uint64_t code_type, text_type;
    uint64_t collecting; /* the int that is set during a garbage collection; 0 if it was not found */
} RlsInterpreter;

typedef struct {
    uint64_t state; /* its PyThreadState */
    uint64_t id;    /* its pthread_t */
} RlsPythonThread;

/* NULL for a version that is not known. */
static inline const RlsPythonOffsets *rls_interpreter_get_offsets(const RlsInterpreter *self)
{
    return self->minor_version >= RLS_OLDEST_PYTHON && self->minor_version <= RLS_NEWEST_PYTHON
               ? &rls_python_offsets[self->minor_version - RLS_OLDEST_PYTHON]
               : NULL;
}

/* Sets collecting, from the other fields. */
void rls_interpreter_find_gc(RlsInterpreter *self, RlsMemory memory);
bool rls_interpreter_is_collecting(const RlsInterpreter *self, RlsMemory memory);
/* Those of the main interpreter. Returns how many it wrote. */
size_t rls_interpreter_list_threads(const RlsInterpreter *self, RlsMemory memory, RlsPythonThread *threads,
                                    size_t room);

static inline uint64_t rls_load_word(const void *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, (const char *)bytes + offset, sizeof word);
    return word;
}

static inline int32_t rls_load_int(const void *bytes, size_t offset)
{
    int32_t number;
    memcpy(&number, (const char *)bytes + offset, sizeof number);
    return number;
}

/* 0 if it cannot be read. */
static inline uint64_t rls_memory_read_word(RlsMemory memory, uint64_t address)
{
    uint64_t word;
    return memory.read(memory.data, address, &word, sizeof word) ? word : 0;
}
