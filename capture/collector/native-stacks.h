/* Chooses which frames of compiled code a stack shows. */
#pragma once

#include "capture/collector/places.h"
#include "capture/collector/unwind.h"

/* Under Python's frames, these are the function of the library that does the work, and the one that it called
 * in shared code, such as libc. The interpreter's own are left out. Without Python, they are all from main()
 * on. */
void rls_call_stack_push_native(GPtrArray *stack, RlsCodeMap *code, const RlsNativeStack *native);
