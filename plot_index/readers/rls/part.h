/* Reads one part of our own traces: the time that a process spent in a phase. */
#pragma once

#include "plot_index/readers/rls/segments.h"

/* The segments are the part's, in the order of their starts. */
gboolean rls_part_read(const RlsUnit *unit, const RlsSegment *segments, guint count, GError **error);
