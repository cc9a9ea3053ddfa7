/* A stack of our own for the sampler's signal. Some numerical kernels move the stack pointer into a buffer on
 * the heap, and a fiber's stack can be tiny, so a signal frame below it would overwrite the job's data. */
#pragma once

#include <stdbool.h>

/* Sees that the calling thread has an alternate stack: the job's if it has set one, else *stack, which is
 * mapped if it is NULL. Returns false if the thread has none. */
bool rls_signal_stack_install(void **stack);
/* The calling thread stops using the stack, if it does. */
void rls_signal_stack_remove(void *stack);
