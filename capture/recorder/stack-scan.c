#include "capture/recorder/stack-scan.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "capture/channel/system-calls.h"
#include "capture/recorder/connection.h"

/* Numerical kernels have frames of tens of kilobytes. */
#define MAX_DEPTH_BYTES (96 << 10)
/* The main thread's stack may be stated as far larger than what the kernel keeps free for it. */
#define MAX_STACK_BYTES (64 << 20)
/* So many words are kept even if they point at no known code, as the caller's library may be new. */
#define UNFILTERED_WORDS 12
#define SVC_0 0xd4000001 /* AArch64's system call */

void rls_stack_scan_prepare(RlsThreadSampler *sampler)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
    }
    sampler->stack_end = (uintptr_t)start + size;
    sampler->stack_start = sampler->stack_end - (size < MAX_STACK_BYTES ? size : MAX_STACK_BYTES);
}

/* On a fiber's stack, or in the heap, the kernel does the reading, and fails where we would fault. */
static const uintptr_t *borrow(RlsThreadSampler *sampler, uintptr_t from, uintptr_t *to)
{
    if (from >= sampler->stack_start && from < sampler->stack_end) {
        *to = *to < sampler->stack_end ? *to : sampler->stack_end;
        return (const uintptr_t *)from;
    }
    struct iovec local = {sampler->chunk, *to - from}, remote = {(void *)from, *to - from};
    bool is_past_stack = sampler->record.stack_pointer < sampler->stack_end && from == sampler->stack_end;
    return !is_past_stack && syscall(SYS_process_vm_readv, rls_gettid(), &local, 1, &remote, 1, 0) > 0
               ? sampler->chunk
               : NULL;
}

__attribute__((no_sanitize("address", "thread"))) static size_t copy_stack(RlsThreadSampler *sampler,
                                                                           size_t unfiltered)
{
    const RlsAddressFilter *code = &rls_connection_area->code;
    uint64_t *kept = sampler->record.stack;
    uintptr_t top = sampler->record.stack_pointer & ~(sizeof top - 1);
    size_t count = 0;
    for (uintptr_t from = top, to; from < top + MAX_DEPTH_BYTES; from = to) {
        to = (from | (RLS_BLOCK_BYTES - 1)) + 1;
        const uintptr_t *words = borrow(sampler, from, &to);
        for (uintptr_t place = from; words && place < to; place += sizeof *words) {
            uintptr_t word = *words++;
            if (!rls_stack_word_is_wanted(word, place, count < unfiltered ? NULL : code))
                continue;
            kept[count++] = (uint64_t)((place - top) / sizeof word) << RLS_ADDRESS_BITS | word;
            if (count == RLS_MAX_STACK_WORDS)
                return count;
        }
        if (!words)
            break;
    }
    return count;
}

size_t rls_stack_scan(RlsThreadSampler *sampler, const ucontext_t *context)
{
    RlsSampleRecord *record = &sampler->record;
    const mcontext_t *registers = &context->uc_mcontext;
#if defined(__x86_64__)
    record->address = registers->gregs[REG_RIP];
    record->stack_pointer = registers->gregs[REG_RSP];
    record->frame_pointer = registers->gregs[REG_RBP];
    /* A system call leaves its return address in this register. One that is to restart is two bytes back. */
    bool is_in_kernel = (uint64_t)registers->gregs[REG_RCX] - record->address <= 2;
#elif defined(__aarch64__)
    record->address = registers->pc;
    record->stack_pointer = registers->sp;
    record->frame_pointer = registers->regs[29];
    record->link = registers->regs[30];
    bool is_in_kernel = record->address % RLS_BLOCK_BYTES && ((const uint32_t *)record->address)[-1] == SVC_0;
#else
#error "the sampler knows only x86-64 and AArch64"
#endif
    record->reading.head.flags |= is_in_kernel ? RLS_READING_IS_IN_KERNEL : 0;
    const RlsProcessArea *area = rls_connection_area;
    if (!rls_address_filter_has(&area->code, record->address))
        return copy_stack(sampler, RLS_MAX_STACK_WORDS / 2);
    /* Without Python, the native stack is the only one. */
    bool needs_callers =
        !rls_python_stacks_exist() || rls_address_filter_has(&area->shared_code, record->address);
    return needs_callers ? copy_stack(sampler, UNFILTERED_WORDS) : 0;
}
