/* The names and categories of Python frames, for every reader that meets them. */
#pragma once

#include "plot_index/readers/reader.h"

/* Whether a function in C is a known wait, by torch.profiler's name for it, such as "<built-in function
 * sleep>". */
gboolean rls_python_torch_builtin_waits(const char *name);
/* The category of a function in C named as "time.sleep" is, for a profiler that sees only Python's threads.
 */
const char *rls_python_builtin_category(const char *name);
/* The same where its module, and perhaps its class, is not given: "lock.acquire", "sleep". */
const char *rls_python_short_builtin_category(const char *name);
/* Whether a function of the standard library does nothing but wait in a function in C. This is for profilers
 * that may not show that inner call. */
gboolean rls_python_function_waits(const char *function, const char *file);

/* "function (file:line)", as every reader of profiles names a function in Python. */
const char *rls_python_name_function(RlsSummary *summary, const char *function, const char *file,
                                     gint64 line);
