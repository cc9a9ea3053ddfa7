/* What the path of a Python file tells of the package that it belongs to. */
#pragma once

#include <glib.h>

/* Whether a path that starts at its package, such as "copy.py" or "torch/optim/adam.py", is in the standard
 * library or in a well-known package. py-spy and torch.profiler shorten paths in this way. */
gboolean rls_python_short_path_is_library(const char *file);
/* Whether a whole or shortened path lies in PyTorch, TensorFlow or JAX. */
gboolean rls_python_path_is_framework(const char *file);
