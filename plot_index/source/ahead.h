/* Reads on another thread, a little ahead of the reader, so that inflating and parsing overlap. */
#pragma once

#include <glib.h>

typedef struct RlsAhead RlsAhead;
/* Gives fewer than size bytes only at the end. */
typedef gsize (*RlsFillFunc)(gpointer data, char *buffer, gsize size);

/* How many threads may read ahead at once, from now on. At first none. */
void rls_ahead_allow(guint threads);

/* NULL if no thread is allowed. From here until the end has been read, data is that thread's. */
RlsAhead *rls_ahead_new(RlsFillFunc fill, gpointer data);
void rls_ahead_free(RlsAhead *self);
/* As an RlsFillFunc. */
gsize rls_ahead_read(RlsAhead *self, char *buffer, gsize size);
