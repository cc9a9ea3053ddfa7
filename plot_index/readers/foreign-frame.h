/* What a frame of another profiler's stack is, judged by its name and file alone. */
#pragma once

#include "plot_index/model/stacks.h"

/* What a thread does in one frame. */
typedef struct {
    const char *category;
    const char *wait; /* the cause, or NULL */
} RlsFrameWork;

/* Before the first frame. */
#define RLS_FRAME_WORK_ROOT ((RlsFrameWork){RLS_UNTRACED})

#define RLS_FRAME_GC "(garbage collection)"

/* file may be NULL or empty, and line 0. The result points at the texts. */
RlsStackFrame rls_foreign_frame_make(const char *function, const char *file, guint32 line);
/* Takes "function (file:line)", "function (file)", "file:function:line" or a bare name apart, in place. */
RlsStackFrame rls_foreign_frame_parse(char *text);
/* Whether it has a file of Python or a shared library, as no text but a frame has. */
gboolean rls_foreign_frame_is_certain(const RlsStackFrame *self);
/* What the thread does while this frame is the innermost. */
RlsFrameWork rls_foreign_frame_get_work(const RlsStackFrame *self, RlsFrameWork caller);
