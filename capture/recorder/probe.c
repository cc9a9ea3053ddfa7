#include "capture/recorder/probe.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "capture/recorder/libraries.h"

/* Divides every page size, so a chunk is mapped whole or not at all. */
#define CHUNK (RLS_PROBE_WORDS * sizeof(uintptr_t))
#define MAX_CHUNKS 12
#define MAX_LOOKS 32
#define VERDICT_BITS 12
#define SITE_BITS 3
#define LIBM_WORDS 64 /* more than its frames take */

/* What stands before an address. */
typedef enum {
    SITE_NONE = 1, /* so the address is a function pointer or a mere number */
    SITE_CALL,
    SITE_KERNEL_CALL, /* into a library of RLS_LIBRARY_KERNELS */
    SITE_LIBM_CALL,
} Site;

typedef struct {
    RlsProbe result;
    bool in_kernels; /* the interpreter cannot be the caller */
    bool guessed;    /* the result is the nearest caller of anything, which stands unless a better comes */
    unsigned looks;
} Scan;

/* Each is an address, shifted, and its Site. */
static _Atomic uint64_t verdicts[1 << VERDICT_BITS];

_Thread_local pid_t rls_probe_tid;

/* The kernel does the reading, and fails where we would fault. */
static bool read_memory(uintptr_t address, void *buffer, size_t size)
{
    struct iovec local = {buffer, size}, remote = {(void *)address, size};
    return syscall(SYS_process_vm_readv, rls_probe_get_tid(), &local, 1, &remote, 1, 0) == (long)size;
}

#ifdef __x86_64__
/* Where the four bytes before end point, as the operand of a call or a jump. */
static uintptr_t resolve(uintptr_t end, const uint8_t *operand)
{
    int32_t offset;
    memcpy(&offset, operand, sizeof offset);
    return end + offset;
}

/* The slot that a stub of the procedure linkage table jumps through, or 0. */
static uintptr_t follow_stub(uintptr_t stub)
{
    uint8_t code[11]; /* endbr64 and bnd may come first */
    if (!read_memory(stub, code, sizeof code))
        return 0;
    size_t at = code[0] == 0xf3 ? 4 : 0;
    at += code[at] == 0xf2;
    return code[at] == 0xff && code[at + 1] == 0x25 ? resolve(stub + at + 6, code + at + 2) : 0;
}

/* Where reading is forbidden, everything passes for a call. */
static Site look_at(uintptr_t address)
{
    uint8_t code[7];
    if (!read_memory(address - sizeof code, code, sizeof code))
        return errno == EFAULT ? SITE_NONE : SITE_CALL;
    bool direct = code[2] == 0xe8, indirect = false;
    for (size_t i = 0; i + 1 < sizeof code; i++)
        indirect = indirect || (code[i] == 0xff && (code[i + 1] & 0x38) == 0x10);
    if (!direct && !(code[1] == 0xff && code[2] == 0x15))
        return indirect ? SITE_CALL : SITE_NONE;
    uintptr_t operand = resolve(address, code + 3), slot = direct ? follow_stub(operand) : operand, target;
    const RlsLibrary *callee =
        slot && read_memory(slot, &target, sizeof target) ? rls_libraries_find(target) : NULL;
    if (callee && callee->is_libm)
        return SITE_LIBM_CALL;
    return callee && callee->kind == RLS_LIBRARY_KERNELS ? SITE_KERNEL_CALL : SITE_CALL;
}
#else
static Site look_at(uintptr_t address)
{
    uint32_t code;
    if (!read_memory(address - sizeof code, &code, sizeof code))
        return errno == EFAULT ? SITE_NONE : SITE_CALL;
    return (code & 0xfc000000) == 0x94000000 || (code & 0xfefff000) == 0xd63f0000 ? SITE_CALL : SITE_NONE;
}
#endif

static Site judge(Scan *scan, uintptr_t address)
{
    _Atomic uint64_t *slot = &verdicts[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - VERDICT_BITS)];
    uint64_t verdict = atomic_load_explicit(slot, memory_order_relaxed);
    if (verdict >> SITE_BITS != address) {
        if (scan->looks == MAX_LOOKS)
            return SITE_NONE;
        scan->looks++;
        verdict = address << SITE_BITS | look_at(address);
        atomic_store_explicit(slot, verdict, memory_order_relaxed);
    }
    return verdict & ((1 << SITE_BITS) - 1);
}

/* Returns true when the scan is over. The large frames of numerical kernels are full of return addresses that
 * earlier calls left behind, so there only one that leads into such a library settles it. */
static bool consider(Scan *scan, uintptr_t word)
{
    const RlsLibrary *library = rls_libraries_find(word);
    if (!library || library->kind == RLS_LIBRARY_RUNTIME ||
        (scan->in_kernels &&
         (library->kind == RLS_LIBRARY_KERNELS || library->label == rls_libraries_python)))
        return false;
    Site site = judge(scan, word);
    if (site == SITE_NONE || (scan->guessed && site != SITE_KERNEL_CALL))
        return false;
    scan->result.label = library->label;
    if (scan->in_kernels) {
        scan->guessed = true;
        return site == SITE_KERNEL_CALL;
    }
    scan->result.idle = library->spins;
    scan->in_kernels = library->kind == RLS_LIBRARY_KERNELS;
    return !scan->in_kernels;
}

__attribute__((no_sanitize_address)) static void scan_stack(Scan *scan, uintptr_t top, uintptr_t *buffer)
{
    top &= ~(sizeof(uintptr_t) - 1);
    uintptr_t chunk = (top | (CHUNK - 1)) + 1;
    for (unsigned i = 0; i < MAX_CHUNKS; i++, top = chunk, chunk += CHUNK) {
        const uintptr_t *words = buffer;
        if (!read_memory(top, buffer, chunk - top)) {
            if (i > 0 || errno == EFAULT)
                return;
            words = (const uintptr_t *)top; /* where that call is forbidden: the page in use is safe */
        }
        for (size_t word = 0; word < (chunk - top) / sizeof *words; word++) {
            if (consider(scan, words[word]))
                return;
        }
    }
}

/* A gap in libm's frames can keep an earlier call's return address for as long as a simulator loops. Gives
 * the place of a return address from libm, or top if it was called through a pointer. This would not do for
 * libc, which the earlier calls also used. */
static uintptr_t skip_libm(Scan *scan, uintptr_t top, uintptr_t *buffer)
{
    size_t count = read_memory(top, buffer, LIBM_WORDS * sizeof *buffer) ? LIBM_WORDS : 0;
    for (size_t i = 0; i < count; i++) {
        const RlsLibrary *library = rls_libraries_find(buffer[i]);
        if (library && library->kind != RLS_LIBRARY_RUNTIME && judge(scan, buffer[i]) == SITE_LIBM_CALL)
            return top + i * sizeof *buffer;
    }
    return top;
}

RlsProbe rls_probe(const void *context, uintptr_t buffer[RLS_PROBE_WORDS])
{
    const mcontext_t *registers = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    uintptr_t address = registers->gregs[REG_RIP], top = registers->gregs[REG_RSP], link = 0;
#elif defined(__aarch64__)
    uintptr_t address = registers->pc, top = registers->sp, link = registers->regs[30];
#else
#error "the sampler knows only x86-64 and AArch64"
#endif
    const RlsLibrary *library = rls_libraries_find(address);
    if (!library)
        return (RlsProbe){address};
    Scan scan = {{address, library->label, library->spins || library->kind == RLS_LIBRARY_RUNTIME},
                 .in_kernels = library->kind == RLS_LIBRARY_KERNELS};
    if (library->kind != RLS_LIBRARY_OWNED && !consider(&scan, link))
        scan_stack(&scan, library->is_libm ? skip_libm(&scan, top, buffer) : top, buffer);
    return scan.result;
}
