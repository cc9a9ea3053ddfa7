/* What the extension keeps for each thread. */
#pragma once

#include "capture/python/core.h"

typedef struct {
    uint32_t label, category;     /* of the mark, by which its exit finds it */
    uint32_t operation, override; /* in force inside it */
    uint32_t operations;          /* a hash bit for each one that is open, and perhaps some that were */
    RlsSpanHandle span;
    bool absorbing, evaluating, in_library;
    bool covering; /* weak operations are not recorded inside it */
    bool in_loop;  /* it is, or lies in, an operation that is not incidental */
    bool idles;    /* the operation in force is a worker's wait for remote calls */
} RlsOpenMark;

/* The marks that a thread, an asyncio task or a greenlet has open, in the order of their entries. */
typedef struct RlsMarkStack RlsMarkStack;
struct RlsMarkStack {
    RlsOpenMark *marks;
    uint32_t count, room;
    const void *owner;  /* the task or greenlet, which is only ever compared */
    RlsMarkStack *next; /* in its bucket */
};

/* A call whose return the hook has to act on. */
typedef struct {
    uintptr_t key;
    uint32_t caller, base; /* the thread's, to go back to */
    bool pushed, skips;
} RlsOpenCall;

typedef struct {
    RlsMarkStack own;
    RlsMarkStack **buckets; /* the stacks of its tasks and greenlets, while they are not empty */
    uint32_t bucket_count, stack_count;
    const void *main_greenlet;
    uint32_t override;  /* the category that stands in for Python and Native */
    bool in_background; /* it is not the main thread, and has had none but incidental operations */

    bool hooked;      /* the rest is for the profile hook */
    uint32_t entries; /* of operations */
    RlsOpenCall *calls;
    uint32_t call_count, call_room;
    uint32_t running; /* the category of the code that runs, before the override */
    uint32_t base;    /* that of the innermost recorded function */
    uint32_t leaf;    /* that of the span above it, if they differ */
    bool skipping;
    bool toggled; /* it records functions unlike the default */

    RlsOpenMark no_mark;        /* stays zero */
    RlsOpenMark first_marks[8]; /* those of its own stack, until that outgrows them */
} RlsThread;

extern _Thread_local RlsThread *rls_thread_self;

RlsThread *rls_thread_new(void);
/* In a forked child, which starts with nothing open. */
void rls_thread_forget(void);
/* Gives an array room for one more element. Returns NULL, leaving it alone, if there is no memory. */
void *rls_thread_grow(void *array, uint32_t *room, size_t size);

/* Gives a stack room for one more mark. Returns false if there is no memory. */
bool rls_thread_make_room(RlsThread *self, RlsMarkStack *stack);

/* The stack of a task or greenlet. The first gives NULL if it has none, and the second if there is no memory.
 */
RlsMarkStack *rls_thread_find_stack(const RlsThread *self, const void *owner);
RlsMarkStack *rls_thread_add_stack(RlsThread *self, const void *owner);
void rls_thread_remove_stack(RlsThread *self, RlsMarkStack *stack);

/* NULL if there is no memory. */
static inline RlsThread *rls_thread_get(void)
{
    return rls_thread_self ? rls_thread_self : rls_thread_new();
}
