/* Gathers the stacks of one part, whichever profiler sampled them, and turns them into its rows. */
#pragma once

#include "plot_index/model/summary.h"

typedef enum {
    RLS_CODE_PYTHON,
    RLS_CODE_NATIVE, /* file is the library, and function may be NULL */
    RLS_CODE_SOURCE, /* the program's own compiled code, at a line of its source */
    RLS_CODE_REMARK, /* no code: function is a remark in brackets, such as "(garbage collection)" */
} RlsCodeKind;

/* Numbers are 0 and texts NULL where they are not known. */
typedef struct {
    RlsCodeKind kind;
    const char *function, *file;
    guint32 line, first_line, line_hash;
} RlsStackFrame;

/* The caller of a root. As a stack of its own, it stands for time whose stack is not known. */
#define RLS_NO_STACK 0

/* Time that a thread spent in one stack. */
typedef struct {
    const char *thread, *operation, *category;
    const char *wait;   /* the cause, or NULL while the thread ran */
    const char *holder; /* the thread that held the GIL meanwhile, or NULL */
    guint32 stack;
    gboolean is_lead; /* the time is part of the breakdown's */
    gint64 ns, samples;
} RlsStackTime;

typedef struct RlsStacks RlsStacks;

RlsStacks *rls_stacks_new(RlsSummary *summary);
void rls_stacks_free(RlsStacks *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsStacks, rls_stacks_free)

/* The number of the stack in which caller calls frame. Equal stacks have one number. A frame of rls itself
 * gives caller back. Copies the texts. */
guint32 rls_stacks_push(RlsStacks *self, guint32 caller, const RlsStackFrame *frame);
/* Times that differ in nothing but ns and samples are added up. */
void rls_stacks_add(RlsStacks *self, const RlsStackTime *time);
/* Adds the places and stacks to the part. With fills_functions, also its functions, which have no count. */
void rls_stacks_write(RlsStacks *self, RlsPart *part, gboolean fills_functions);
