/* Turns a file of sampled stacks into a part for each process, with cells, operations, functions and stacks.
 */
#pragma once

#include "plot_index/model/stack-operations.h"
#include "plot_index/readers/foreign-frame.h"

#define RLS_MAX_STACK_FILE_BYTES ((gsize)1 << 30)
/* What a sample is taken for in a file that does not say: py-spy's default. */
#define RLS_ASSUMED_SAMPLE_NS 10000000

typedef struct RlsStackProfile RlsStackProfile;
typedef struct RlsProfiledProcess RlsProfiledProcess;
typedef struct RlsProfiledThread RlsProfiledThread;
typedef struct RlsProfiledOperation RlsProfiledOperation;

/* A stack that is being read, from its root inwards. A copy can be continued in another way. */
typedef struct {
    RlsProfiledProcess *process; /* NULL for the file's only one */
    RlsProfiledThread *thread;   /* NULL until it is known */
    RlsProfiledOperation *operation;
    guint32 stack;
    RlsStackOperation rules;
    RlsFrameWork work;
    gboolean has_python;
    gboolean is_stated; /* rls-export wrote it, so its marks give the operation and the work */
} RlsStackCursor;

#define RLS_STACK_CURSOR_ROOT \
    ((RlsStackCursor){.rules = RLS_STACK_OPERATION_ROOT, .work = RLS_FRAME_WORK_ROOT})

RlsStackProfile *rls_stack_profile_new(RlsSummary *summary, const char *path, const char *format);
void rls_stack_profile_free(RlsStackProfile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsStackProfile, rls_stack_profile_free)

/* These three come before the frames. A process that the cursor is in already becomes the parent. command may
 * be NULL, and so may a thread's name. */
void rls_stack_profile_enter_pid(RlsStackProfile *self, RlsStackCursor *cursor, gint64 pid,
                                 const char *command);
void rls_stack_profile_enter_thread(RlsStackProfile *self, RlsStackCursor *cursor, const char *id,
                                    const char *name);
/* For a file of rls-export. It returns the part, whose title, rank and the like the caller may set. */
RlsPart *rls_stack_profile_enter_part(RlsStackProfile *self, RlsStackCursor *cursor, const char *process,
                                      const char *phase);
/* Takes py-spy's frames `process PID:"COMMAND"` and `thread (ID): NAME`. FALSE if the text is neither. */
gboolean rls_stack_profile_enter_header(RlsStackProfile *self, RlsStackCursor *cursor, const char *text);
/* Takes a frame of code, or one of the marks in model/stack-marks.h. */
void rls_stack_profile_enter(RlsStackProfile *self, RlsStackCursor *cursor, const RlsStackFrame *frame);

/* The cursor's thread gives the cells of its process, whatever the others did. */
void rls_stack_profile_set_lead(const RlsStackCursor *cursor);
/* samples may be RLS_UNKNOWN. */
void rls_stack_profile_add(RlsStackProfile *self, const RlsStackCursor *given, gint64 ns, gint64 samples);
/* wall_ns is how long the first process was watched, or RLS_UNKNOWN. A file without any time gets a problem.
 */
void rls_stack_profile_finish(RlsStackProfile *self, gint64 wall_ns);
