/* The names and categories of Python frames, for every reader that meets them. */
#pragma once

#include "plot_index/readers/reader.h"

/* The cause of the wait, or NULL if a function in C is no known wait. The first takes torch.profiler's name,
 * such as "<built-in function sleep>", and the second "time.sleep" or just "sleep". */
const char *rls_python_torch_builtin_wait(const char *name);
const char *rls_python_builtin_wait(const char *name);
/* The category of a function in C named as "time.sleep" is, for a profiler that sees only Python's threads.
 */
const char *rls_python_builtin_category(const char *name);
/* The same where its module, and perhaps its class, is not given: "lock.acquire", "sleep". */
const char *rls_python_short_builtin_category(const char *name);
/* The cause, if a function of the standard library does nothing but wait in a function in C; else NULL. This
 * is for profilers that may not show that inner call. */
const char *rls_python_function_wait(const char *function, const char *file);

/* "function (file:line)", as every reader of profiles names a function in Python. */
const char *rls_python_name_function(RlsSummary *summary, const char *function, const char *file,
                                     gint64 line);
