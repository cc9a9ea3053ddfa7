/* How the user wants names spelled and ordered. Every function takes NULL for "as they are". */
#pragma once

#include <glib.h>

/* Joins names into one label. Each of them can still be renamed and ordered. */
#define RLS_NAME_JOINT " · "

typedef enum {
    RLS_SORT_NONE,
    RLS_SORT_NAME,
    RLS_SORT_VALUE, /* largest first */
} RlsSort;

typedef struct RlsLabels RlsLabels;

RlsLabels *rls_labels_new(RlsSort sort);
void rls_labels_free(RlsLabels *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsLabels, rls_labels_free)

/* A later label replaces an earlier one. */
void rls_labels_rename(RlsLabels *self, const char *name, const char *label);
/* Names come in the order of these calls, and before all others. */
void rls_labels_put_next(RlsLabels *self, const char *name);
/* Whether any figure has used the label or the place given to that name. */
gboolean rls_labels_was_used(const RlsLabels *self, const char *name);

/* The caller frees the label. */
char *rls_labels_dup(RlsLabels *self, const char *name);
/* Lower comes first; G_MAXINT for a name that was given no place. */
int rls_labels_get_place(RlsLabels *self, const char *name);
RlsSort rls_labels_get_sort(const RlsLabels *self);
