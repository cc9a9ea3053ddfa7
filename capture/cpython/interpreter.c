#include "capture/cpython/interpreter.h"

/* The garbage collector's state lies within this much of the interpreter's start. */
#define GC_SEARCH_WORDS 128

static uint64_t read_stated(const RlsInterpreter *self, RlsMemory memory, unsigned place)
{
    return rls_memory_read_word(memory, self->runtime + place);
}

/* The pointer to the main interpreter follows the head of their list. */
static uint64_t find_main(const RlsInterpreter *self, RlsMemory memory, const RlsPythonOffsets *offsets)
{
    uint64_t head = offsets->stated.interpreters ? read_stated(self, memory, offsets->stated.interpreters)
                                                 : offsets->runtime.interpreters;
    return rls_memory_read_word(memory, self->runtime + head + sizeof head);
}

void rls_interpreter_find_gc(RlsInterpreter *self, RlsMemory memory)
{
    const RlsPythonOffsets *offsets = rls_interpreter_get_offsets(self);
    uint64_t state = offsets ? find_main(self, memory, offsets) : 0, words[GC_SEARCH_WORDS];
    self->collecting = 0;
    if (state && offsets->stated.gc) {
        self->collecting = state + read_stated(self, memory, offsets->stated.gc) +
                           read_stated(self, memory, offsets->stated.collecting);
    } else if (state && memory.read(memory.data, state, words, sizeof words)) {
        for (uint64_t i = 0, at = state; i < GC_SEARCH_WORDS; i++, at += sizeof at)
            if (words[i] == at - RLS_GC_GENERATION_DISTANCE)
                self->collecting = at + RLS_GC_COLLECTING_DISTANCE;
    }
}

bool rls_interpreter_is_collecting(const RlsInterpreter *self, RlsMemory memory)
{
    int32_t flag;
    return self->collecting && memory.read(memory.data, self->collecting, &flag, sizeof flag) && flag == 1;
}

size_t rls_interpreter_list_threads(const RlsInterpreter *self, RlsMemory memory, RlsPythonThread *threads,
                                    size_t room)
{
    const RlsPythonOffsets *offsets = rls_interpreter_get_offsets(self);
    uint64_t interpreter = offsets ? find_main(self, memory, offsets) : 0;
    if (!interpreter)
        return 0;
    uint64_t head = offsets->stated.threads ? read_stated(self, memory, offsets->stated.threads)
                                            : offsets->runtime.threads;
    size_t count = 0;
    char bytes[RLS_THREAD_BYTES];
    for (uint64_t state = rls_memory_read_word(memory, interpreter + head);
         state && count < room && memory.read(memory.data, state, bytes, offsets->thread.id + sizeof state);
         state = rls_load_word(bytes, RLS_THREAD_NEXT))
        threads[count++] = (RlsPythonThread){state, rls_load_word(bytes, offsets->thread.id)};
    return count;
}
