/* rls-top in a terminal. */
#pragma once

#include <glib.h>

/* Shows run, and after its end the next that rls_run_search() finds for folder, until the user quits. Either
 * may be NULL. Returns FALSE, having done nothing, if the terminal cannot show a screen. */
gboolean rls_terminal_watch(const char *folder, const char *run);
