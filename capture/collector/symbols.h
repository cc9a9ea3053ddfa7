/* Names compiled code, from the symbols and the debugging information of its file. */
#pragma once

#include "capture/channel/libraries.h"
#include "capture/collector/places.h"

/* The instruction's function and library or, with wants_line and where the file tells, its line of source.
 * The result lasts until the next use of any code file. */
RlsSampledPlace *rls_symbols_find_place(const RlsLibrary *library, guint64 address, pid_t pid,
                                        gboolean wants_line);
/* Where the process has a variable that the library exports, or 0. size may be NULL. */
guint64 rls_symbols_find_variable(const RlsLibrary *library, const char *name, pid_t pid, guint64 *size);
/* As a person would write it: demangled, and without parameters, template arguments or a compiler's suffix.
 */
char *rls_symbol_dup_short_name(const char *symbol);
