/* Copies from inside a signal handler what the collector needs to tell whose code was interrupted. It writes
 * nothing to the stack, and reads nothing that can fault. */
#pragma once

#include <ucontext.h>

#include "capture/recorder/track.h"

/* For the thread itself, outside the handler. */
void rls_stack_scan_prepare(RlsThreadSampler *sampler);
/* Fills the registers and the stack of the sampler's record. Returns the number of words of the stack. */
size_t rls_stack_scan(RlsThreadSampler *sampler, const ucontext_t *context);
