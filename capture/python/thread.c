#include "capture/python/thread.h"

#include <pthread.h>
#include <unistd.h>

#include "capture/channel/system-calls.h"

#define FIRST_ROOM 4

_Thread_local RlsThread *rls_thread_self;

static pthread_key_t key;

static void remove_stacks(RlsThread *self)
{
    for (uint32_t i = 0; i < self->bucket_count; i++)
        while (self->buckets[i])
            rls_thread_remove_stack(self, self->buckets[i]);
}

static void thread_free(void *data)
{
    RlsThread *self = data;
    rls_thread_self = NULL;
    remove_stacks(self);
    free(self->buckets);
    if (self->own.marks != self->first_marks)
        free(self->own.marks);
    free(self->calls);
    free(self);
}

RlsThread *rls_thread_new(void)
{
    static bool has_key;
    has_key = has_key || pthread_key_create(&key, thread_free) == 0;
    RlsThread *self = has_key ? calloc(1, sizeof *self) : NULL;
    if (!self || pthread_setspecific(key, self) != 0) {
        free(self);
        return NULL;
    }
    self->own.marks = self->first_marks;
    self->own.room = sizeof self->first_marks / sizeof *self->first_marks;
    self->running = RLS_PYTHON_LABEL;
    self->in_background = rls_gettid() != getpid();
    return rls_thread_self = self;
}

void rls_thread_forget(void)
{
    RlsThread *self = rls_thread_self;
    if (!self)
        return;
    remove_stacks(self);
    self->own.count = self->call_count = 0;
    self->override = self->base = self->leaf = RLS_NO_LABEL;
    self->skipping = self->in_background = false;
    rlscope_binding_category_override = RLS_NO_LABEL;
}

void *rls_thread_grow(void *array, uint32_t *room, size_t size)
{
    uint32_t wanted = *room ? 2 * *room : FIRST_ROOM;
    void *grown = reallocarray(array, wanted, size);
    if (grown)
        *room = wanted;
    return grown;
}

bool rls_thread_make_room(RlsThread *self, RlsMarkStack *stack)
{
    if (stack->count < stack->room)
        return true;
    bool is_first = stack->marks == self->first_marks;
    RlsOpenMark *marks = rls_thread_grow(is_first ? NULL : stack->marks, &stack->room, sizeof *marks);
    if (marks)
        stack->marks = is_first ? memcpy(marks, self->first_marks, sizeof self->first_marks) : marks;
    return marks != NULL;
}

static RlsMarkStack **find_bucket(RlsMarkStack **buckets, uint32_t count, const void *owner)
{
    return &buckets[((uint64_t)(uintptr_t)owner * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (count - 1)];
}

static void link_stack(RlsMarkStack **buckets, uint32_t count, RlsMarkStack *stack)
{
    RlsMarkStack **bucket = find_bucket(buckets, count, stack->owner);
    stack->next = *bucket;
    *bucket = stack;
}

__attribute__((noinline)) RlsMarkStack *rls_thread_find_stack(const RlsThread *self, const void *owner)
{
    RlsMarkStack *stack = self->stack_count ? *find_bucket(self->buckets, self->bucket_count, owner) : NULL;
    while (stack && stack->owner != owner)
        stack = stack->next;
    return stack;
}

static bool double_buckets(RlsThread *self)
{
    uint32_t count = self->bucket_count ? 2 * self->bucket_count : FIRST_ROOM;
    RlsMarkStack **buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    for (uint32_t i = 0; i < self->bucket_count; i++) {
        for (RlsMarkStack *stack = self->buckets[i], *next; stack; stack = next) {
            next = stack->next;
            link_stack(buckets, count, stack);
        }
    }
    free(self->buckets);
    self->buckets = buckets;
    self->bucket_count = count;
    return true;
}

RlsMarkStack *rls_thread_add_stack(RlsThread *self, const void *owner)
{
    RlsMarkStack *stack =
        self->stack_count < self->bucket_count || double_buckets(self) ? calloc(1, sizeof *stack) : NULL;
    if (!stack)
        return NULL;
    stack->owner = owner;
    link_stack(self->buckets, self->bucket_count, stack);
    self->stack_count++;
    return stack;
}

void rls_thread_remove_stack(RlsThread *self, RlsMarkStack *stack)
{
    RlsMarkStack **link = find_bucket(self->buckets, self->bucket_count, stack->owner);
    while (*link != stack)
        link = &(*link)->next;
    *link = stack->next;
    self->stack_count--;
    free(stack->marks);
    free(stack);
}
