/* Computes with the stack pointer inside a heap buffer, as oneDNN's kernels and fibers do, and checks that
 * nothing was written below it: small-stacks [SECONDS]. One thread names an operation, and one never calls
 * the library. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#include "rlscope.h"

#define GUARD_BYTES 65536
#define STACK_BYTES 512 /* less than any signal frame */
#define PATTERN 0xa5

static double seconds = 1;

static void compute(void)
{
    for (volatile long i = 0; i < 2000000; i++)
        ;
}

static double read_cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Returns how many bytes of the heap were overwritten. */
static long run_fibers(void)
{
    unsigned char *heap = malloc(GUARD_BYTES + STACK_BYTES);
    memset(heap, PATTERN, GUARD_BYTES);
    for (double end = read_cpu_seconds() + seconds; read_cpu_seconds() < end;) {
        ucontext_t caller, fiber;
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){.ss_sp = heap + GUARD_BYTES, .ss_size = STACK_BYTES};
        fiber.uc_link = &caller;
        makecontext(&fiber, compute, 0);
        swapcontext(&caller, &fiber);
    }
    long damaged = 0;
    for (int i = 0; i < GUARD_BYTES; i++)
        damaged += heap[i] != PATTERN;
    free(heap);
    return damaged;
}

static void *run_unannotated(void *damaged)
{
    *(long *)damaged = run_fibers();
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        seconds = strtod(argv[1], NULL);
    long in_thread = 0;
    pthread_t thread;
    pthread_create(&thread, NULL, run_unannotated, &in_thread);
    rlscope_push_operation("fibers");
    long in_main = run_fibers();
    rlscope_pop_operation();
    pthread_join(thread, NULL);
    printf("%ld and %ld bytes overwritten\n", in_main, in_thread);
    return in_main || in_thread;
}
