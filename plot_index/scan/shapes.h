/* The vectorised way through a record. A trace has a few shapes of record: the same text, down to ph, cat,
 * pid and tid, around holes for the values that vary. Once a shape is known, comparing its text and finding
 * the ends of its holes takes the place of parsing. */
#pragma once

#include "plot_index/scan/record.h"

typedef struct RlsShapes RlsShapes;

/* NULL on a processor that lacks the instructions. */
RlsShapes *rls_shapes_new(void);
void rls_shapes_free(RlsShapes *self);

/* Returns the end of the record at p, having read what rls_record_parse() would. NULL leaves the record to
 * that function. */
const char *rls_shapes_match(RlsShapes *self, RlsRecord *record, const char *p, const char *end);
/* Offers a record that did not match, and that rls_record_parse() took without a repair. */
void rls_shapes_learn(RlsShapes *self, const char *text, const char *end);
