/* Text laid out in cells, for a terminal or a log. Nothing that is added can pass its width, or hold a
 * control character. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef enum {
    RLS_INK_PLAIN,
    RLS_INK_STRONG,
    RLS_INK_QUIET,
    RLS_INK_BAR,
    RLS_INK_WARNING,
    RLS_INK_BAD,
    RLS_INK_CHOSEN,
    RLS_INKS,
} RlsInk;

typedef struct {
    int row, column;
    RlsInk ink;
    char *text;
} RlsScreenText;

typedef struct {
    int width, height; /* the second is G_MAXINT for a log */
    gboolean is_ascii;
    int row, column; /* where the next text goes. The column may be moved forwards */
    GArray *texts;   /* RlsScreenText, in order */
} RlsScreen;

RlsScreen *rls_screen_new(int width, int height, gboolean is_ascii);
void rls_screen_free(RlsScreen *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsScreen, rls_screen_free)

/* The cells that the text would take. */
int rls_screen_measure(const char *text);
/* Each shortens a text that does not fit. */
void rls_screen_add(RlsScreen *self, RlsInk ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Takes so many cells. A negative width puts the text at their right. */
void rls_screen_add_cell(RlsScreen *self, RlsInk ink, int width, const char *text);
void rls_screen_add_bar(RlsScreen *self, int width, double share, gboolean shows_rest);
/* Adds it after a gap if there is room for all of it, and returns whether there was. */
gboolean rls_screen_add_optional(RlsScreen *self, RlsInk ink, const char *text);
/* Whole lines, broken at spaces. */
void rls_screen_add_paragraph(RlsScreen *self, RlsInk ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
void rls_screen_end_line(RlsScreen *self);

void rls_screen_print(const RlsScreen *self, FILE *output);
