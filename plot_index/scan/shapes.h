/* Reads records with vector instructions, by matching them against templates.
 *
 * The records of a trace come in a few shapes. A shape is the fixed text of a record, including its ph, cat,
 * pid and tid, with a hole for each value that varies. Once a shape is known, a record is read by comparing
 * that text and finding the end of each hole, which is much faster than parsing it. */
#pragma once

#include "plot_index/scan/record.h"

typedef struct RlsShapes RlsShapes;

/* NULL on a processor that lacks the instructions. */
RlsShapes *rls_shapes_new(void);
void rls_shapes_free(RlsShapes *self);

/* Returns the end of the record at p, having read what rls_record_parse() would. NULL leaves the record to
 * that function. */
const char *rls_shapes_match(RlsShapes *self, RlsRecord *record, const char *p, const char *end);
/* May learn the shape of a record that did not match, and that rls_record_parse() read without a repair. */
void rls_shapes_learn(RlsShapes *self, const char *text, const char *end);
