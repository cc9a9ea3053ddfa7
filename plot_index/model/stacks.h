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
    gboolean is_library; /* known to be a library's Python, although a shortened path may not show it */
} RlsStackFrame;

/* Past these, frames are folded into the remark RLS_FRAMES_LEFT_OUT, and the part gets a problem. */
#define RLS_MAX_STACKS 500000 /* of a part, counting those that only lead to others */
#define RLS_MAX_STACK_DEPTH 1000

#define RLS_FRAMES_LEFT_OUT "(frames left out)"

/* The caller of a root. As a stack of its own, it stands for time whose stack is not known. */
#define RLS_NO_STACK 0

/* Time that a thread spent in one stack. */
typedef struct {
    const char *thread, *operation, *category;
    const char *wait;   /* the cause, or NULL while the thread ran */
    const char *holder; /* the thread that held the GIL meanwhile, or NULL */
    guint32 stack;
    gboolean is_lead;        /* the time is part of the breakdown's */
    gint64 ns, samples;      /* samples may be RLS_UNKNOWN */
    gint64 slice, slow_step; /* of a timeline with periods, or 0. rls_stacks_add() ignores both */
} RlsStackTime;

typedef struct RlsStacks RlsStacks;

RlsStacks *rls_stacks_new(RlsSummary *summary);
void rls_stacks_free(RlsStacks *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsStacks, rls_stacks_free)

/* The number of the stack in which caller calls frame. Equal stacks have one number. A frame of rls itself
 * gives caller back. Copies the texts. */
guint32 rls_stacks_push(RlsStacks *self, guint32 caller, const RlsStackFrame *frame);
/* The stack's innermost frame, whose texts belong to the summary, and the stack that called it. */
const RlsStackFrame *rls_stacks_get_frame(const RlsStacks *self, guint32 stack);
guint32 rls_stacks_get_caller(const RlsStacks *self, guint32 stack);
/* The origin of that frame: see frame-names.h. It may change as stacks are added. */
const char *rls_stacks_get_origin(const RlsStacks *self, guint32 stack);
/* Times that differ in nothing but ns and samples are added up. */
void rls_stacks_add(RlsStacks *self, const RlsStackTime *time);
/* A row of stack_history for time that has been added. Its node is a stack, and its four places are left to
 * be set. */
void rls_stacks_add_history(RlsStacks *self, const RlsStackHistoryRow *row);
/* Adds to the part the times, and the places and nodes that they need. With fills_functions, also its
 * functions, which have no count: see stack-functions.h. The times are then forgotten, and the stacks keep
 * their numbers, so another part may follow. */
void rls_stacks_write(RlsStacks *self, RlsPart *part, gboolean fills_functions);
