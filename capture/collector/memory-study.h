/* Finds the operation in which a process's memory grows, from readings and from one thread's operations.
 *
 * A visit is a time in which one operation is the innermost. It is measured if there are readings close to
 * both of its ends, so what it allocates and frees again cancels. An operation of NULL is the time outside
 * any. */
#pragma once

#include "capture/collector/labels.h"

typedef struct RlsMemoryStudy RlsMemoryStudy;

RlsMemoryStudy *rls_memory_study_new(void);
void rls_memory_study_free(RlsMemoryStudy *self);

/* The reading was taken between the two times. Readings come in order, and before the visits that they lie
 * in. */
void rls_memory_study_add_reading(RlsMemoryStudy *self, gint64 from_ns, gint64 to_ns, gint64 bytes);
/* From ns on, this operation is the innermost. It must outlive the study. */
void rls_memory_study_enter(RlsMemoryStudy *self, const RlsTraceLabel *operation, gint64 ns);
/* Whether the visits of just one operation account for a growth of so many bytes, and do so beyond chance.
 * All visits that began before ns must have been entered. */
gboolean rls_memory_study_conclude(RlsMemoryStudy *self, gint64 bytes, gint64 ns,
                                   const RlsTraceLabel **operation);
