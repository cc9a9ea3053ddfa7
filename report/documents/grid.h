/* A small table of text, ready for people: what the terminal, Markdown, the page and the PDF all lay out. */
#pragma once

#include "report/tables/table.h"

typedef struct {
    const char *title;
    gboolean numeric; /* set flush right and never shortened */
    guint spare;      /* where room is short, the highest goes first; 0 always stays */
    gboolean ours;    /* never holds a name that a user chose */
} RlsHeading;

typedef struct {
    GArray *headings; /* RlsHeading */
    GPtrArray *cells; /* row after row; each is one line of valid UTF-8 */
} RlsGrid;

/* headings ends with a NULL title. The titles must outlive the grid. */
RlsGrid *rls_grid_new(const RlsHeading *headings);
void rls_grid_free(RlsGrid *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsGrid, rls_grid_free)

/* Each fills the next cell. NULL and NaN leave it empty. */
void rls_grid_add(RlsGrid *self, const char *text);
void rls_grid_take(RlsGrid *self, char *text);
void rls_grid_add_duration(RlsGrid *self, double seconds, double longest);
void rls_grid_add_percent(RlsGrid *self, double percent);
/* With its sign: "+4.2%". */
void rls_grid_add_change(RlsGrid *self, double percent);
/* "+3.1% to +5.3%". */
void rls_grid_add_interval(RlsGrid *self, double low, double high);

void rls_grid_remove_column(RlsGrid *self, guint column);
void rls_grid_remove_empty_columns(RlsGrid *self);

guint rls_grid_count_rows(const RlsGrid *self);
const RlsHeading *rls_grid_get_heading(const RlsGrid *self, guint column);
const char *rls_grid_get(const RlsGrid *self, guint row, guint column);

/* Narrows widths, one for each column, until they and the gaps between them fit room. Text columns give way,
 * the widest first, down to least; then spare columns go, which makes their width 0; then text gives more. */
void rls_grid_fit(const RlsGrid *self, int *widths, int room, int gap, int least);

/* A table's value by the name of its column. */
const char *rls_text_at(const RlsTable *table, guint row, const char *column);
double rls_number_at(const RlsTable *table, guint row, const char *column);
