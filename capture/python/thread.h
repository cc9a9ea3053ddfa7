/* What the extension keeps for each thread. */
#pragma once

#include "capture/python/core.h"

typedef struct {
    uint32_t label, tint;       /* of the mark, by which its exit finds it */
    uint32_t operation, tinted; /* in force inside it */
    const void *task;           /* NULL outside asyncio; only ever compared */
    bool absorbing, pushed;
} RlsOpenMark;

/* A call whose return the hook has to act on. */
typedef struct {
    uintptr_t key;
    uint32_t caller, base; /* the thread's, to go back to */
    bool pushed, skips;
} RlsOpenCall;

typedef struct {
    RlsOpenMark *marks;
    uint32_t mark_count, mark_room;
    uint32_t tint, entries;

    RlsOpenCall *calls;
    uint32_t call_count, call_room;
    uint32_t running; /* the category of the code that runs, before the tint */
    uint32_t base;    /* that of the innermost recorded function */
    uint32_t leaf;    /* that of the span above it, if they differ */
    bool hooked, skipping;
    bool toggled; /* it records functions unlike the default */
} RlsThread;

extern _Thread_local RlsThread *rls_thread_self;

/* Labels of categories. */
extern uint32_t rls_python, rls_native, rls_blocked;

RlsThread *rls_thread_new(void);
/* In a forked child, which starts with nothing open. */
void rls_thread_forget(void);
/* Gives an array room for one more element. Returns NULL, leaving it alone, if there is no memory. */
void *rls_thread_grow(void *array, uint32_t *room, size_t size);

/* NULL if there is no memory. */
static inline RlsThread *rls_thread_get(void)
{
    return rls_thread_self ? rls_thread_self : rls_thread_new();
}
