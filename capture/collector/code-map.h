/* Where a process has its libraries. It is read again when an address is not in it, and the process is told
 * which addresses are code, so that its samples need hold little of the stack. */
#pragma once

#include <glib.h>

#include "capture/channel/layout.h"
#include "capture/channel/libraries.h"

typedef struct {
    RlsLibraries libraries;
    RlsInterpreter interpreter; /* a copy, made at the start of a pass */
    RlsProcessArea *area;
    pid_t pid;
    int maps, memory; /* the process's files in /proc, or -1 */
    gint64 read_us;
    gboolean is_fresh; /* it was read in this pass */
} RlsCodeMap;

/* Takes the two descriptors. */
void rls_code_map_init(RlsCodeMap *self, RlsProcessArea *area, pid_t pid, int maps, int memory);
void rls_code_map_clear(RlsCodeMap *self);
void rls_code_map_refresh(RlsCodeMap *self);
/* Before each pass over the rings. */
void rls_code_map_begin_pass(RlsCodeMap *self);
/* Something suggests that it is out of date. It is read again unless that was done within a second. */
void rls_code_map_doubt(RlsCodeMap *self);
/* For an address that is known to be code. The result lasts until the next call of any of these. */
const RlsLibrary *rls_code_map_find(RlsCodeMap *self, guint64 address);

/* FALSE once the process has called exec() or ended. */
gboolean rls_code_map_is_current(const RlsCodeMap *self);
gboolean rls_code_map_read_memory(const RlsCodeMap *self, guint64 address, gpointer buffer, gsize size);
/* Returns how many bytes it read before it met some that are not mapped. */
gsize rls_code_map_read_some(const RlsCodeMap *self, guint64 address, gpointer buffer, gsize size);
RlsMemory rls_code_map_get_memory(RlsCodeMap *self);
