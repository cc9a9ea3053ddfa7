/* How far a file server's clock is ahead of this host's. */
#pragma once

#include <glib.h>

/* The truth lies between the two. */
typedef struct {
    gint64 low_ns, high_ns;
} RlsClockSkew;

/* Touches the open file until its stamp has moved a few times: for some milliseconds, or up to a second where
 * stamps are whole seconds. FALSE if the stamps cannot tell. */
gboolean rls_clock_skew_measure(int fd, RlsClockSkew *skew);
