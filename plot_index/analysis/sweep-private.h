/* The second pass over a part's sorted events: gives every instant to one cell. docs/model.md has the rules.
 */
#pragma once

#include "plot_index/analysis/prepass-private.h"

typedef struct RlsSweep RlsSweep;

/* prepass is finished, and outlives the sweep. */
RlsSweep *rls_sweep_new(const RlsPrepass *prepass);
void rls_sweep_free(RlsSweep *self);

/* start and end are the event's, cut to the part. */
void rls_sweep_add(RlsSweep *self, const RlsEvent *event, RlsRole role, gint64 start, gint64 end);
/* Fills the part. */
void rls_sweep_finish(RlsSweep *self);
