#include "capture/recorder/signal-stack.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* The job's own handlers run here too if they ask for an alternate stack. Unused pages cost nothing. */
#define STACK_BYTES (256 << 10)
/* What our handler needs beyond the kernel's frame. */
#define HANDLER_BYTES 2048

static void *map_stack(void)
{
    size_t guard = getpagesize();
    char *pages = mmap(NULL, guard + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    mprotect(pages, guard, PROT_NONE);
    return pages + guard;
}

bool rls_signal_stack_install(void **stack)
{
    stack_t current;
    if (sigaltstack(NULL, &current) != 0)
        return false;
    if (!(current.ss_flags & SS_DISABLE))
        return (long)current.ss_size >= sysconf(_SC_MINSIGSTKSZ) + HANDLER_BYTES;
    if (!*stack)
        *stack = map_stack();
    return *stack && sigaltstack(&(stack_t){.ss_sp = *stack, .ss_size = STACK_BYTES}, NULL) == 0;
}

void rls_signal_stack_remove(void *stack)
{
    stack_t current;
    if (stack && sigaltstack(NULL, &current) == 0 && current.ss_sp == stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
