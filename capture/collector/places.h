/* Places in the job's code, of which its stacks are made. */
#pragma once

#include <glib.h>

#include "capture/cpython/code.h"
#include "trace.pb-c.h"

/* Counts its references. Only the last two fields ever change. */
typedef struct {
    Rls__Trace__Place__Kind kind;
    char *function, *file; /* either may be NULL */
    guint32 line, first_line, line_hash;
    guint32 number; /* in the stack table whose epoch this is */
    guint64 epoch;
} RlsSampledPlace;

typedef enum {
    RLS_REMARK_GC,
    RLS_REMARK_KERNEL,
    RLS_REMARK_UNREAD,
    RLS_REMARK_LEFT_OUT,
    RLS_REMARK_INTERPRETER,
    RLS_REMARKS,
} RlsRemark;

/* Copies the texts. A line of the user's own code gets its hash. */
RlsSampledPlace *rls_place_new(Rls__Trace__Place__Kind kind, const char *function, const char *file,
                               guint32 line, guint32 first_line);
/* NULL for a frame that is not shown. */
RlsSampledPlace *rls_place_new_python(const RlsPythonPlace *python);
RlsSampledPlace *rls_place_get_remark(RlsRemark remark);
/* NULL is allowed. */
void rls_place_unref(gpointer place);
/* Frees the remarks, and what is known of source files. */
void rls_places_forget(void);

/* A stack is an array of places, the root first. An empty one could not be read. */
GPtrArray *rls_call_stack_new(void);
/* Passes over NULL. */
void rls_call_stack_push(GPtrArray *stack, RlsSampledPlace *place);
/* places has the innermost first, as RlsPythonStack has. */
void rls_call_stack_push_python(GPtrArray *stack, RlsSampledPlace *const *places, guint count,
                                gboolean has_gap);
