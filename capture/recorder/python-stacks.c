#include "capture/recorder/python-stacks.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "capture/channel/system-calls.h"
#include "capture/recorder/connection.h"
#include "capture/recorder/lock.h"
#include "capture/recorder/threads.h"

#define CACHE_WAYS 16
#define NO_SLOT (-1)

static RlsInterpreter interpreter;
static void *(*_Atomic get_thread_state)(void);
static uint64_t first_chunk; /* of the main thread's frames, or 0 */
static _Atomic uint32_t freed_codes;

/* Volatile, or this becomes a call of memcpy(), which a sanitizer would check. */
__attribute__((no_sanitize("address", "thread"))) static bool read_directly(void *data, uint64_t address,
                                                                            void *buffer, size_t size)
{
    (void)data;
    size_t i = 0;
    for (uint64_t word; address % sizeof word == 0 && i + sizeof word <= size; i += sizeof word) {
        word = *(const volatile uint64_t *)(address + i);
        memcpy((char *)buffer + i, &word, sizeof word);
    }
    for (; i < size; i++)
        ((char *)buffer)[i] = ((const volatile char *)address)[i];
    return true;
}

static bool lies_in_runtime(uint64_t address, size_t size)
{
    return rls_lies_in(address, size, interpreter.runtime, interpreter.runtime + interpreter.runtime_bytes);
}

static bool read_own(void *data, uint64_t address, void *buffer, size_t size)
{
    const RlsOwnMemory *own = data;
    if (rls_lies_in(address, size, own->stack_start, own->stack_end) || lies_in_runtime(address, size))
        return read_directly(data, address, buffer, size);
    struct iovec local = {buffer, size}, remote = {(void *)address, size};
    return syscall(SYS_process_vm_readv, own->tid, &local, 1, &remote, 1, 0) == (long)size;
}

/* The latest chunk of the main thread's frames. It is 0 for any other thread, and in Python 3.10. */
static uint64_t find_main_chunk(RlsMemory memory, uint64_t state)
{
    const RlsPythonOffsets *offsets = rls_interpreter_get_offsets(&interpreter);
    return offsets && offsets->thread.chunk && lies_in_runtime(state, RLS_THREAD_BYTES)
               ? rls_memory_read_word(memory, state + offsets->thread.chunk)
               : 0;
}

/* System calls are most of a sample's cost. The main thread can do without some, as it is the one that takes
 * the interpreter apart, so nothing that it uses can go while it is in the handler:
 *
 * - Its first chunk lasts as long as its state, which forgets the chunk before freeing it.
 * - A code object holds its names and lines. A frame can outlast its code only while its thread has the GIL,
 *   so code that the kernel has shown to be alive stays so. */
static RlsMemory open_memory(RlsOwnMemory *own, uint64_t state)
{
    RlsMemory memory = {read_own, own};
    uint64_t chunk = find_main_chunk(memory, state);
    if (chunk)
        memory.read_held = read_directly;
    if (chunk && chunk == first_chunk) {
        memory.frames_start = chunk;
        memory.frames_end = chunk + RLS_LEAST_CHUNK_BYTES;
    }
    return memory;
}

bool rls_python_stacks_exist(void)
{
    return get_thread_state != NULL;
}

uint64_t rls_python_stacks_announce(void)
{
    if (!rls_python_stacks_exist())
        return 0;
    rls_connection_area->interpreter = interpreter;
    return (uintptr_t)get_thread_state();
}

void rlscope_binding_set_interpreter(const RlsInterpreter *given, void *(*get_state)(void))
{
    RLS_LOCKED;
    interpreter = *given;
    RlsMemory memory = {read_own, &(RlsOwnMemory){rls_gettid()}};
    rls_interpreter_find_gc(&interpreter, memory);
    uint64_t chunk = find_main_chunk(memory, (uintptr_t)get_state());
    for (uint64_t previous; chunk && (previous = rls_memory_read_word(memory, chunk + RLS_CHUNK_PREVIOUS));)
        chunk = previous;
    first_chunk =
        chunk && rls_memory_read_word(memory, chunk + RLS_CHUNK_SIZE) >= RLS_LEAST_CHUNK_BYTES ? chunk : 0;
    get_thread_state = get_state;
    RlsTrack *track = rls_current_track;
    if (track && track->sampler.is_started)
        track->area->thread.state = rls_python_stacks_announce();
    else if (rls_connection_area)
        rls_python_stacks_announce();
}

void rlscope_binding_forget_code(const void *code)
{
    RlsProcessArea *area = rls_connection_area;
    atomic_fetch_add_explicit(&freed_codes, 1, memory_order_relaxed);
    if (area)
        atomic_fetch_add_explicit(&area->freed_code[rls_code_get_class((uintptr_t)code)], 1,
                                  memory_order_relaxed);
}

static bool name_place(RlsPythonSampler *self, RlsRing ring, RlsMemory memory, size_t index, unsigned slot)
{
    size_t size = rls_python_place_read(&self->place.place, &interpreter, memory, &self->stack, index);
    self->place.head = (RlsRecordHead){RLS_READING_PLACE, 0, 1 + RLS_WORDS(size), slot};
    return size && rls_ring_write(ring, &self->place, self->place.head.words);
}

/* A place that is not in the cache takes a free slot. If it may, it else takes the one that was used longest
 * ago, but never one that was found for this stack. */
static int find_slot(RlsPythonSampler *self, RlsRing ring, RlsMemory memory, size_t index, bool may_replace)
{
    RlsPythonFrame frame = self->stack.frames[index];
    uint32_t freed = atomic_load_explicit(&rls_connection_area->freed_code[rls_code_get_class(frame.code)],
                                          memory_order_relaxed);
    unsigned first = (frame.code + ((uint64_t)frame.offset << 32)) * UINT64_C(0x9e3779b97f4a7c15) >> 44;
    RlsCachedPlace *chosen = NULL;
    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        RlsCachedPlace *place = &self->cache[(first + way) % RLS_PLACE_SLOTS];
        if (place->code == frame.code && place->offset == frame.offset && place->freed == freed &&
            frame.code) {
            place->stack = self->count;
            return (int)(place - self->cache);
        }
        if (!chosen || self->count - place->stack > self->count - chosen->stack)
            chosen = place;
        if (!place->code)
            break;
    }
    int slot = (int)(chosen - self->cache);
    if (chosen->stack == self->count || (chosen->code && !may_replace) ||
        !name_place(self, ring, memory, index, slot))
        return NO_SLOT;
    *chosen = (RlsCachedPlace){frame.code, (int32_t)frame.offset, freed, self->count};
    return slot;
}

/* The outer frames are mostly those of the last stack, and then keep their slots without a search. */
static size_t count_unchanged(RlsPythonSampler *self)
{
    const RlsPythonStack *stack = &self->stack;
    uint32_t freed = atomic_load_explicit(&freed_codes, memory_order_relaxed);
    size_t most = freed != self->last_freed         ? 0
                  : self->last_count < stack->count ? self->last_count
                                                    : stack->count;
    self->last_freed = freed;
    size_t count = 0;
    while (count < most && self->last[count].frame.code == stack->frames[stack->count - 1 - count].code &&
           self->last[count].frame.offset == stack->frames[stack->count - 1 - count].offset)
        count++;
    return count;
}

/* The cache does not know that the unchanged frames are in use, so with those it replaces nothing. */
static bool find_slots(RlsPythonSampler *self, RlsRing ring, RlsMemory memory, size_t unchanged)
{
    const RlsPythonStack *stack = &self->stack;
    self->last_count = 0;
    for (size_t i = 0; i < stack->count; i++) {
        size_t depth = stack->count - 1 - i;
        int slot = depth < unchanged ? self->last[depth].slot : find_slot(self, ring, memory, i, !unchanged);
        if (slot == NO_SLOT)
            return false;
        self->last[depth] = (RlsSlottedFrame){stack->frames[i], slot};
        self->record.slots[i] = slot;
    }
    self->last_count = stack->count;
    return true;
}

static bool write_stack(RlsPythonSampler *self, RlsRing ring, RlsMemory memory, uint64_t state)
{
    if (self->generation != rls_connection_generation && self->count) {
        memset(self->cache, 0, sizeof self->cache);
        self->last_count = 0;
    }
    self->generation = rls_connection_generation;
    self->count++;
    RlsPythonStack *stack = &self->stack;
    if (!rls_python_stack_read_interrupted(stack, &interpreter, memory, state))
        return false;
    size_t unchanged = count_unchanged(self);
    if (!find_slots(self, ring, memory, unchanged) && !(unchanged && find_slots(self, ring, memory, 0)))
        return false;
    self->record.head =
        (RlsRecordHead){RLS_READING_STACK, stack->has_gap,
                        1 + RLS_WORDS(stack->count * sizeof *self->record.slots), stack->count};
    return rls_ring_write(ring, &self->record, self->record.head.words);
}

unsigned rls_python_stacks_write(RlsPythonSampler *self, RlsThreadArea *area, RlsOwnMemory own)
{
    uint64_t state = rls_python_stacks_exist() ? (uintptr_t)get_thread_state() : 0;
    if (area->thread.state != state)
        area->thread.state = state;
    if (!state)
        return 0;
    RlsMemory memory = open_memory(&own, state);
    return (write_stack(self, RLS_RING(area->readings), memory, state) ? RLS_READING_HAS_STACK
                                                                       : RLS_READING_LACKS_STACK) |
           (rls_interpreter_is_collecting(&interpreter, memory) ? RLS_READING_IS_COLLECTING : 0);
}
