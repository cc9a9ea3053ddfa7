/* One line of text for people to read. Widths are in terminal cells: a CJK character takes two. */
#pragma once

#include <glib.h>

/* As rls_format_line(), and also without the marks that reorder or break a line. The caller frees it. */
char *rls_line_new(const char *text);

/* These take valid UTF-8. */
int rls_line_measure(const char *text);
/* The end of the longest prefix that fits width. */
const char *rls_line_find_fit(const char *text, int width);
/* Replaces the middle with an ellipsis if that is needed to fit width. The caller frees the result. */
char *rls_line_shorten(const char *text, int width);
