/* What a process defines once and for life, and tells each of its collectors: a number for each distinct
 * (kind, category, name), and the categories of libraries. Functions take the lock if they need it. */
#pragma once

#include "capture/channel/vocabulary.h"

/* Takes no lock for a label that is known. When the table is full, gives the kind's label "(other)". */
uint32_t rls_label_intern(RlsLabelKind kind, const char *category, const char *name);
const RlsLabelText *rls_label_get(uint32_t label);

/* As rls_libraries_add_rule(). Returns 0 or ENOMEM. */
int rls_definitions_add_rule(uint32_t label, uint64_t address, const char *pattern);
/* The label of the library that holds the address. Only the profile hook cannot leave this to the collector.
 */
uint32_t rls_definitions_categorise(uint64_t address);

/* For the holder of the lock, after a new connection. */
void rls_definitions_send_all(void);
