/* Follows a native stack outwards, and tells whose code it is in: the innermost library on it that has a
 * category of its own. */
#pragma once

#include "capture/collector/code-map.h"

/* The frames that the libraries' tables vouch for, the innermost first. With Python they end at that library.
 */
typedef struct {
    guint64 addresses[RLS_MAX_STACK_WORDS]; /* each within the instruction that runs or calls */
    guint count;
    gboolean is_whole; /* the last has no caller */
} RlsNativeStack;

/* Returns the label of the category. count is the number of words in the record's stack. */
guint32 rls_unwind(RlsCodeMap *code, const RlsSampleRecord *record, gsize count, RlsNativeStack *native);
/* For a thread that stands still, from words of its stack. */
void rls_unwind_waiting(RlsCodeMap *code, guint64 address, guint64 stack_pointer, const guint64 *words,
                        gsize count, RlsNativeStack *native);
