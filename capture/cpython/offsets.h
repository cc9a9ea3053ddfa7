/* Where each version of CPython keeps what a stack is read from, in its 64-bit build with the GIL. These do
 * not change within a minor version. A test holds them against CPython's headers. */
#pragma once

#include <stdint.h>

#define RLS_OLDEST_PYTHON 10
#define RLS_NEWEST_PYTHON 14

/* Alike in all versions. */
enum {
    RLS_OBJECT_TYPE = 8,
    RLS_OBJECT_SIZE = 16, /* also the length of a str */
    RLS_TYPE_DEALLOC = 48,
    RLS_BYTES_DATA = 32,
    RLS_TEXT_STATE = 32,
    RLS_THREAD_NEXT = 8,
    RLS_GIL_BYTES = 208,
    /* From 3.11 a thread's frames lie in chunks. */
    RLS_CHUNK_PREVIOUS = 0,
    RLS_CHUNK_SIZE = 8,
    RLS_LEAST_CHUNK_BYTES = 16384,
    /* Until 3.12, the garbage collector has a pointer to its first generation, and its flag follows. */
    RLS_GC_GENERATION_DISTANCE = 72,
    RLS_GC_COLLECTING_DISTANCE = 104,
    /* The most that is read of each structure. */
    RLS_THREAD_BYTES = 312,
    RLS_FRAME_BYTES = 112,
    RLS_CODE_BYTES = 208,
};

/* 0 where a version lacks the field, unless the field's comment says otherwise. */
typedef struct {
    struct {
        uint16_t interpreters, threads; /* the heads of two lists; the second is in the interpreter */
    } runtime;
    /* From 3.13 the runtime begins with a table of offsets, since its larger structures do change. */
    struct {
        uint16_t interpreters, threads, gc, collecting;
    } stated;
    struct {
        uint16_t id;         /* a pthread_t */
        uint16_t frame;      /* in 3.11 and 3.12 it leads to a _PyCFrame, which leads to the frame */
        uint16_t chunk, top; /* of the stack of frames */
    } thread;
    struct {
        uint16_t frame, previous;
    } cframe;
    struct {
        uint16_t previous, code; /* code may be 0 */
        uint16_t instruction;    /* an address, or in 3.10 an index */
        uint16_t owner, is_entry, bytes, state;
    } frame;
    struct {
        uint16_t name, file, first_line, line_table, first_traceable, instructions;
    } code;
    struct {
        uint16_t ascii, other; /* where the characters start */
    } text;
} RlsPythonOffsets;

/* clang-format off */
static const RlsPythonOffsets rls_python_offsets[] = {
    {.runtime = {32, 8}, .thread = {176, 24}, .frame = {24, 32, 96, .bytes = 109, .state = 108},
     .code = {112, 104, 40, 120}, .text = {48, 72}},
    {.runtime = {40, 16}, .thread = {152, 56, 296, 304}, .cframe = {8, 16}, .frame = {48, 32, 56, 69, 68, 70},
     .code = {128, 112, 72, 136, 168, 184}, .text = {48, 72}},
    {.runtime = {40, 72}, .thread = {136, 56, 232, 240}, .cframe = {0, 8}, .frame = {8, 0, 56, 70, 0, 71},
     .code = {128, 112, 68, 136, 176, 192}, .text = {40, 56}},
    {.stated = {40, 72, 80, 576}, .thread = {152, 72, 232, 240}, .frame = {8, 0, 56, 70, 0, 71},
     .code = {128, 112, 68, 136, 184, 200}, .text = {40, 56}},
    {.stated = {40, 72, 88, 656}, .thread = {152, 72, 232, 240}, .frame = {8, 0, 56, 74, 0, 75},
     .code = {128, 112, 68, 136, 192, 208}, .text = {40, 56}},
};
/* clang-format on */
