/* Lengthens names until different things have different ones. */
#pragma once

#include <glib.h>

typedef struct {
    const char *text;
    const char *context;    /* the folder whose names can go before text */
    gconstpointer identity; /* names with the same pointer here may be equal */
} RlsPathName;

/* names holds RlsPathName pointers, in an order that does not change between runs. New texts go in texts. */
void rls_names_separate(GPtrArray *names, GStringChunk *texts);
