#include "capture/cpython/frames.h"

#define POINTER_TAGS 3
/* Each may be a system call. With so many, the search for a deep stack's outer frames is given up. */
#define MAX_READS 320

/* A frame's owner. From the last on, it only marks a call from C. */
enum {
    OWNED_BY_THREAD,
    OWNED_BY_GENERATOR,
    OWNED_BY_FRAME_OBJECT,
    OWNED_BY_INTERPRETER
};

typedef struct {
    RlsPythonStack *stack;
    const RlsPythonOffsets *offsets;
    RlsMemory memory;
    uint64_t chunk, top;   /* the live part of the latest chunk of the thread's frames */
    uint64_t below;        /* the thread's next frame probably ends here */
    uint64_t from, to;     /* what the scratch space holds */
    uint64_t entered_from; /* by the _PyCFrames: the frame that the innermost call from C came from */
    bool checks_entry;
    bool skips_entry;  /* starts at the frame that the innermost call from C came from */
    bool has_returned; /* the chain broke at a frame that has just returned */
    uint32_t walked, reads;
    char frame[RLS_FRAME_BYTES];
} Walk;

/* From 3.11 a thread's frames lie side by side, and those of 3.10 often do, so one read fetches many. */
static const char *fetch_frame(Walk *self, uint64_t address)
{
    uint64_t end = address + self->offsets->frame.bytes, room = sizeof self->stack->scratch;
    if (rls_lies_in(address, end - address, self->memory.frames_start, self->memory.frames_end))
        return (const char *)address;
    if (rls_lies_in(address, end - address, self->from, self->to))
        return self->stack->scratch + (address - self->from);
    self->reads++;
    if (address >= self->below || self->below - address > RLS_BLOCK_BYTES)
        return self->memory.read(self->memory.data, address, self->frame, end - address) ? self->frame : NULL;
    uint64_t start = address & -RLS_BLOCK_BYTES;
    if (address >= self->chunk && address < self->top)
        start = end - self->chunk > room ? end - room : self->chunk;
    if (!self->memory.read(self->memory.data, start, self->stack->scratch, end - start))
        return NULL;
    self->from = start;
    self->to = end;
    return self->stack->scratch + (address - start);
}

/* The outer frames take turns in their places, and end_walk() puts them in order. */
static void keep_frame(Walk *self, const char *bytes)
{
    const RlsPythonOffsets *offsets = self->offsets;
    uint64_t code = rls_load_word(bytes, offsets->frame.code) & ~(uint64_t)POINTER_TAGS;
    int64_t offset =
        offsets->code.instructions
            ? (int64_t)(rls_load_word(bytes, offsets->frame.instruction) - code - offsets->code.instructions)
            : 2 * (int64_t)rls_load_int(bytes, offsets->frame.instruction);
    uint32_t place = self->walked++;
    if (place >= RLS_MAX_FRAMES)
        place = RLS_INNER_FRAMES + (place - RLS_INNER_FRAMES) % RLS_OUTER_FRAMES;
    self->stack->frames[place] = (RlsPythonFrame){code, offset};
}

static void end_walk(const Walk *self, bool is_whole)
{
    RlsPythonStack *stack = self->stack;
    stack->has_gap = !is_whole || self->walked > RLS_MAX_FRAMES;
    stack->count = !stack->has_gap ? self->walked : is_whole ? RLS_MAX_FRAMES : RLS_INNER_FRAMES;
    if (!stack->has_gap || !is_whole)
        return;
    RlsPythonFrame *outer = stack->frames + RLS_INNER_FRAMES;
    size_t size = RLS_OUTER_FRAMES * sizeof *outer;
    memcpy(stack->scratch, outer, size);
    memcpy(stack->scratch + size, outer, size);
    memcpy(outer, stack->scratch + (self->walked - RLS_INNER_FRAMES) % RLS_OUTER_FRAMES * sizeof *outer,
           size);
}

/* A call from C publishes its _PyCFrame before it fills it in, so that may still point at the frame of an
 * earlier call. Such a chain does not lead to the frame of the _PyCFrame before. */
static bool find_innermost(Walk *self, uint64_t thread_state, uint64_t *address)
{
    const RlsPythonOffsets *offsets = self->offsets;
    char *bytes = self->stack->scratch;
    size_t size = (offsets->thread.top ? offsets->thread.top : offsets->thread.frame) + sizeof *address;
    if (!self->memory.read(self->memory.data, thread_state, bytes, size))
        return false;
    *address = rls_load_word(bytes, offsets->thread.frame);
    if (offsets->thread.top) {
        self->chunk = rls_load_word(bytes, offsets->thread.chunk);
        self->below = self->top = rls_load_word(bytes, offsets->thread.top);
    }
    if (!offsets->cframe.previous)
        return true;
    if (self->skips_entry)
        *address = rls_memory_read_word(self->memory, *address + offsets->cframe.previous);
    if (!self->memory.read(self->memory.data, *address, bytes, offsets->cframe.previous + sizeof *address))
        return false;
    *address = rls_load_word(bytes, offsets->cframe.frame);
    uint64_t previous = rls_load_word(bytes, offsets->cframe.previous);
    self->checks_entry = previous != 0;
    self->entered_from = previous ? rls_memory_read_word(self->memory, previous + offsets->cframe.frame) : 0;
    return true;
}

/* Frames above the top of their chunk have returned. */
static bool has_returned(const Walk *self, uint64_t address)
{
    return address >= self->top && address - self->top < RLS_BLOCK_BYTES &&
           address - self->chunk < 4 * RLS_BLOCK_BYTES;
}

/* A whole chain ends in a call from C. Python 3.10 does not mark those, but a chain that a generator has left
 * by yielding ends in a frame that is not running, whose state is other than 0. */
static bool can_be_outermost(const RlsPythonOffsets *offsets, const char *frame)
{
    return offsets->frame.state      ? frame[offsets->frame.state] == 0
           : offsets->frame.is_entry ? frame[offsets->frame.is_entry]
                                     : frame[offsets->frame.owner] >= OWNED_BY_INTERPRETER;
}

static bool walk_chain(Walk *self, uint64_t thread_state)
{
    const RlsPythonOffsets *offsets = self->offsets;
    uint64_t address;
    if (!find_innermost(self, thread_state, &address))
        return false;
    bool is_entry = true;
    for (unsigned steps = 0; address && steps < RLS_MAX_WALKED_FRAMES; steps++) {
        if (self->walked >= RLS_MAX_FRAMES && self->reads >= MAX_READS)
            break;
        const char *bytes = address % sizeof address ? NULL : fetch_frame(self, address);
        if (!bytes)
            return false;
        uint64_t previous = rls_load_word(bytes, offsets->frame.previous);
        int owner = offsets->frame.owner ? bytes[offsets->frame.owner] : OWNED_BY_FRAME_OBJECT;
        self->has_returned = owner == OWNED_BY_THREAD && has_returned(self, address);
        if (self->has_returned || (owner == OWNED_BY_THREAD && previous == address))
            return false;
        if (owner == OWNED_BY_THREAD || !offsets->frame.owner)
            self->below = address;
        if (owner < OWNED_BY_INTERPRETER)
            keep_frame(self, bytes);
        is_entry = can_be_outermost(offsets, bytes);
        if (is_entry && self->checks_entry && previous != self->entered_from)
            return false;
        self->checks_entry &= !is_entry;
        address = previous;
    }
    end_walk(self, !address);
    return address || (is_entry && !self->checks_entry);
}

bool rls_python_stack_read(RlsPythonStack *self, const RlsInterpreter *interpreter, RlsMemory memory,
                           uint64_t thread_state)
{
    Walk walk = {self, rls_interpreter_get_offsets(interpreter), memory};
    return walk.offsets && walk_chain(&walk, thread_state);
}

bool rls_python_stack_read_interrupted(RlsPythonStack *self, const RlsInterpreter *interpreter,
                                       RlsMemory memory, uint64_t thread_state)
{
    Walk walk = {self, rls_interpreter_get_offsets(interpreter), memory};
    if (!walk.offsets)
        return false;
    if (walk_chain(&walk, thread_state))
        return true;
    if (!walk.checks_entry || walk.has_returned)
        return false;
    walk = (Walk){self, walk.offsets, memory, .skips_entry = true};
    return walk_chain(&walk, thread_state);
}
