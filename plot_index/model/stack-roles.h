/* Picks the frames of a stack that a report names: the user's line, and the library's function below it. */
#pragma once

#include "plot_index/model/stack-operations.h"

/* A frame, and the first public function below it, so that a decorator's wrapper does not stand for what it
 * wraps. Either may be NULL. */
typedef struct {
    const RlsStackFrame *frame, *callee;
} RlsCallSite;

typedef struct {
    RlsCallSite own; /* the innermost line of own code */
    /* Below that line: the innermost public function of an installed package, else the first function of the
     * standard library. In a stack without Python, the innermost native code. */
    RlsCallSite library;
    const char *began; /* the operation of a rule that fits a frame below the own line, or NULL */
    /* The rest is private. */
    RlsStackOperation operation;
    gboolean has_python;
} RlsStackRoles;

#define RLS_STACK_ROLES_ROOT ((RlsStackRoles){.operation = RLS_STACK_OPERATION_ROOT})

/* The roles once caller has called frame, which outlives the result. Equal texts of frames are one pointer.
 */
RlsStackRoles rls_stack_roles_enter(const RlsStackRoles *caller, const RlsStackFrame *frame, gboolean is_own);
