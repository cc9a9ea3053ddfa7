/* Reads on another thread, a little ahead of the reader, so that inflating and parsing overlap. */
#pragma once

#include <glib.h>

typedef struct RlsReadAhead RlsReadAhead;
/* Gives fewer than size bytes only at the end. */
typedef gsize (*RlsFillFunc)(gpointer data, char *buffer, gsize size);

/* How many threads may read ahead at once, from now on. At first none. */
void rls_read_ahead_allow(guint threads);

/* NULL if no thread is allowed. From here until the end has been read, data is that thread's. */
RlsReadAhead *rls_read_ahead_new(RlsFillFunc fill, gpointer data);
void rls_read_ahead_free(RlsReadAhead *self);
/* As an RlsFillFunc. */
gsize rls_read_ahead_take(RlsReadAhead *self, char *buffer, gsize size);
