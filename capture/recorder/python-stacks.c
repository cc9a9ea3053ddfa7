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

static bool lies_in(uint64_t address, size_t size, uint64_t start, uint64_t end)
{
    return address >= start && address < end && size <= end - address;
}

__attribute__((no_sanitize("address", "thread"))) static bool read_own(void *data, uint64_t address,
                                                                       void *buffer, size_t size)
{
    const RlsOwnMemory *own = data;
    if (lies_in(address, size, own->stack_start, own->stack_end) ||
        lies_in(address, size, interpreter.runtime, interpreter.runtime + interpreter.runtime_bytes)) {
        /* Volatile, or this becomes a call of memcpy(), which a sanitizer would check. */
        size_t i = 0;
        for (uint64_t word; address % sizeof word == 0 && i + sizeof word <= size; i += sizeof word) {
            word = *(const volatile uint64_t *)(address + i);
            memcpy((char *)buffer + i, &word, sizeof word);
        }
        for (; i < size; i++)
            ((char *)buffer)[i] = ((const volatile char *)address)[i];
        return true;
    }
    struct iovec local = {buffer, size}, remote = {(void *)address, size};
    return syscall(SYS_process_vm_readv, own->tid, &local, 1, &remote, 1, 0) == (long)size;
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
    rls_interpreter_find_gc(&interpreter, (RlsMemory){read_own, &(RlsOwnMemory){rls_gettid()}});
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

/* A place that is not in the cache takes the slot that was used longest ago, but never one of this stack. */
static int find_slot(RlsPythonSampler *self, RlsRing ring, RlsMemory memory, size_t index)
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
    if (chosen->stack == self->count || !name_place(self, ring, memory, index, slot))
        return NO_SLOT;
    *chosen = (RlsCachedPlace){frame.code, (int32_t)frame.offset, freed, self->count};
    return slot;
}

static bool write_stack(RlsPythonSampler *self, RlsRing ring, RlsMemory memory, uint64_t state)
{
    if (self->generation != rls_connection_generation && self->count)
        memset(self->cache, 0, sizeof self->cache);
    self->generation = rls_connection_generation;
    self->count++;
    RlsPythonStack *stack = &self->stack;
    if (!rls_python_stack_read_interrupted(stack, &interpreter, memory, state))
        return false;
    for (size_t i = 0; i < stack->count; i++) {
        int slot = find_slot(self, ring, memory, i);
        if (slot == NO_SLOT)
            return false;
        self->record.slots[i] = slot;
    }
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
    RlsMemory memory = {read_own, &own};
    return (write_stack(self, RLS_RING(area->readings), memory, state) ? RLS_READING_HAS_STACK
                                                                       : RLS_READING_LACKS_STACK) |
           (rls_interpreter_is_collecting(&interpreter, memory) ? RLS_READING_IS_COLLECTING : 0);
}
