/* A picture as an <svg> element for a web page: small, with real text, and values on hover. */
#pragma once

#include "report/chart/picture.h"

/* With these rules in its style sheet, a page sets the colours of everything but the data through the five
 * variables, and so can be light or dark. Without them the theme's colours stand. */
#define RLS_INLINE_SVG_CSS                                                                          \
    ".f-paper{fill:var(--rls-paper)}.f-ink{fill:var(--rls-ink)}.f-muted{fill:var(--rls-muted)}"     \
    ".f-axis{fill:var(--rls-axis)}.f-grid{fill:var(--rls-grid)}.s-paper{stroke:var(--rls-paper)}"   \
    ".s-ink{stroke:var(--rls-ink)}.s-muted{stroke:var(--rls-muted)}.s-axis{stroke:var(--rls-axis)}" \
    ".s-grid{stroke:var(--rls-grid)}svg text{font-variant-ligatures:none}"

/* The element has a viewBox, a width and height in points, and no background, style or script. A mark with
 * values is a <g class="mark"> whose first child is a <title> of one or more lines, which a browser shows on
 * hover. A region is a <rect> with its text in data-region. Every id starts with prefix, of letters, digits
 * and "-". label is read out in place of the picture. All text is escaped. */
void rls_picture_append_svg(const RlsPicture *self, const char *prefix, const char *label, GString *out);
