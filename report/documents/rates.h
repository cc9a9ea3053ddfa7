/* The part of a summary that gives steps per second, and says what time or detail the summary lacks. */
#pragma once

#include "report/documents/document.h"

/* rates is from rls_dataset_new_mean_rates(). shown has the workloads and configs to describe, and subjects a
 * name for each, or NULL for a report's only one. */
void rls_document_add_rates(RlsDocument *self, const RlsTable *rates, const RlsTable *shown,
                            const char *const *subjects);
