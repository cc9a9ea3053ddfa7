/* Tells whose code a sample interrupted: the innermost library on the stack that has a category of its own.
 */
#pragma once

#include "capture/collector/code-map.h"

/* Returns the label of its category. count is the number of words in the record's stack. */
guint32 rls_unwind_categorise(RlsCodeMap *code, const RlsSampleRecord *record, gsize count);
