/* Ends a command cleanly when memory runs out, whichever library asked for it.
 *
 * Left alone, GLib aborts, cairo and Jansson report other faults, and some libraries crash. So the commands
 * define malloc() and its relatives themselves. Each calls the next definition, which is libc's or that of a
 * preloaded allocator, and never returns a failure. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/message.h"
#include "common/output.h"

/* Allocates nothing. Of several threads, the first reports and the others wait for the end. */
static _Noreturn void give_up(void)
{
    static const char text[] =
        ": error: out of memory; raise its limit (ulimit -v), or read fewer runs at once\n";
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&reported))
        pause();
    rls_output_abandon_all();
    const struct iovec line[] = {{program_invocation_short_name, strlen(program_invocation_short_name)},
                                 {(char *)text, strlen(text)}};
    G_GNUC_UNUSED ssize_t written = writev(STDERR_FILENO, line, G_N_ELEMENTS(line));
    _exit(RLS_EXIT_FAILED);
}

/* NULL only for a call from within dlsym(), which in glibc before 2.34 tries to allocate, and manages
 * without. */
static void *find_next(void *_Atomic *known, const char *name)
{
    static _Thread_local volatile gboolean searching;
    void *function = atomic_load_explicit(known, memory_order_relaxed);
    if (G_LIKELY(function) || searching)
        return function;
    searching = TRUE;
    *known = function = dlsym(RTLD_NEXT, name);
    searching = FALSE;
    return function;
}

/* Declares next, the definition that this function hides. */
#define FIND_NEXT(function)     \
    static void *_Atomic known; \
    __typeof__(function) *next = find_next(&known, #function)

/* A request for no bytes may return NULL. */
static void *check(void *memory, gboolean wanted)
{
    if (G_UNLIKELY(!memory && wanted))
        give_up();
    return memory;
}

void *malloc(size_t size)
{
    FIND_NEXT(malloc);
    return next ? check(next(size), size > 0) : NULL;
}

void *calloc(size_t nmemb, size_t size)
{
    FIND_NEXT(calloc);
    return next ? check(next(nmemb, size), nmemb > 0 && size > 0) : NULL;
}

void *realloc(void *ptr, size_t size)
{
    FIND_NEXT(realloc);
    return check(next(ptr, size), size > 0);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    FIND_NEXT(aligned_alloc);
    return check(next(alignment, size), size > 0);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    FIND_NEXT(posix_memalign);
    int result = next(memptr, alignment, size);
    if (result == ENOMEM)
        give_up();
    return result;
}

/* The result is EAGAIN both for a limit on threads and for a stack that cannot be mapped. errno tells which.
 */
int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    FIND_NEXT(pthread_create);
    errno = 0;
    int result = next(newthread, attr, start_routine, arg);
    if (result != 0 && errno == ENOMEM)
        give_up();
    return result;
}
