/* Reads on another thread, a little ahead of the reader, so that inflating and parsing overlap. */
#pragma once

#include <glib.h>

typedef struct RlsReadAhead RlsReadAhead;
/* Gives fewer than size bytes only at the end. */
typedef gsize (*RlsFillFunc)(gpointer data, char *buffer, gsize size);

/* How many threads may read ahead at once, from now on. At first none. */
void rls_read_ahead_allow(guint threads);

/* NULL if no further thread is allowed. Until the end has been read, only the new thread may use data. */
RlsReadAhead *rls_read_ahead_new(RlsFillFunc fill, gpointer data);
void rls_read_ahead_free(RlsReadAhead *self);
/* Copies the next bytes. Gives fewer than size only at the end. */
gsize rls_read_ahead_take(RlsReadAhead *self, char *buffer, gsize size);
