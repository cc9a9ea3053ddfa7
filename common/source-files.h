/* What both the recorder and the reports need to know of a job's source files. */
#pragma once

#include <glib.h>

/* Whether a file of Python lies in the standard library, in site-packages or in rls. Other files are the
 * user's own. A name such as "<string>" is no file, and counts as a library's. */
gboolean rls_source_is_library(const char *path);
/* Whether a file of Python or a shared library is part of rls. */
gboolean rls_source_is_rls(const char *path);

/* The file's lines, or NULL if it is no regular file, is larger than 4 MB or cannot be read. */
GPtrArray *rls_source_read_lines(const char *path);
/* Recognises a line after it has moved or been indented, without revealing it. Never 0. */
guint32 rls_source_hash_line(const char *line);
