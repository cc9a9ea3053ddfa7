/* Finds recorded lines in the source files on this machine.
 *
 * A trace can name any path. So a file is read only if it is named as source code is, and is shown only
 * around a line that still has the hash which the trace gives. */
#pragma once

#include <glib.h>

typedef struct RlsSourceLookup RlsSourceLookup;

RlsSourceLookup *rls_source_lookup_new(void);
void rls_source_lookup_free(RlsSourceLookup *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsSourceLookup, rls_source_lookup_free)

typedef enum {
    RLS_LINE_ABSENT, /* the file is not at hand, or the trace has no hash */
    RLS_LINE_CHANGED,
    RLS_LINE_FOUND,
} RlsLineState;

/* A line and its neighbours. The numbers count from 1, in the file as it is now. */
typedef struct {
    RlsLineState state;
    guint number, first, last;
    const GPtrArray *lines; /* the lookup's */
} RlsExcerpt;

RlsExcerpt rls_source_lookup_find(RlsSourceLookup *self, const char *path, gint64 line, guint32 hash);
/* One of its lines, fit to be shown: valid UTF-8 of limited length, with spaces for tabs. The caller frees
 * it. */
char *rls_excerpt_dup_line(const RlsExcerpt *self, guint number);
