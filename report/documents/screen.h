/* Text for a terminal: measured in cells, kept within its width and coloured only where that shows. */
#pragma once

#include "report/chart/palette.h"
#include "report/documents/grid.h"

#define RLS_PLAIN NULL
#define RLS_BOLD "1"
#define RLS_DIM "2"
#define RLS_BAD "1;31"
#define RLS_GOOD "1;32"
#define RLS_DOUBTFUL "1;33"

#define RLS_SCREEN_GAP 2

typedef struct {
    GString *text;
    int width;
    gboolean colours;
} RlsScreen;

/* For standard output. The width is $COLUMNS, else the terminal's, else 100. */
void rls_screen_init(RlsScreen *self);
/* Writes the text to standard output and frees it. */
void rls_screen_finish(RlsScreen *self);

/* All text must have passed rls_format_line(). Returns its width in cells: two for a CJK character. */
int rls_screen_measure(const char *text);
/* Replaces the middle with an ellipsis if that is needed to fit width. The caller frees the result. */
char *rls_screen_shorten(const char *text, int width);

void rls_screen_add(RlsScreen *self, const char *style, const char *text);
void rls_screen_add_coloured(RlsScreen *self, RlsColor colour, const char *text);
void rls_screen_end_line(RlsScreen *self);
/* A line of its own, after an empty one. The remark, which may be NULL, goes below if it does not fit. */
void rls_screen_add_heading(RlsScreen *self, const char *style, const char *title, const char *remark);
/* Wrapped between words, hanging from the end of lead, and cut after a few lines. */
void rls_screen_add_paragraph(RlsScreen *self, const char *style, const char *lead, const char *text);

/* The widths of the grid's columns within room. The caller frees them. */
int *rls_screen_fit_grid(const RlsGrid *grid, int room);
/* Adds one row, or the headings for -1, without ending the line. */
void rls_screen_add_row(RlsScreen *self, const RlsGrid *grid, const int *widths, int row);
void rls_screen_add_grid(RlsScreen *self, const RlsGrid *grid);
