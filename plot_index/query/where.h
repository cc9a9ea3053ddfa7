/* --where COLUMN=GLOB. A condition on a column of parts or metadata chooses parts. One on any other column
 * selects rows of the tables that have it. Conditions on one column are alternatives. */
#pragma once

#include "plot_index/store/db.h"

/* The conditions that select rows. */
typedef struct {
    GPtrArray *columns;         /* the columns that tables have, in the order for a message */
    GPtrArray *printed_columns; /* those of the one table that is asked for, which win over a part's */
    char **conditions;          /* COLUMN=GLOB, up to a NULL. The texts are the selection's. */
} RlsRowFilter;

void rls_row_filter_init(RlsRowFilter *self);
void rls_row_filter_clear(RlsRowFilter *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RlsRowFilter, rls_row_filter_clear)
/* column outlives the filter. */
void rls_row_filter_declare(RlsRowFilter *self, const char *column, gboolean is_printed);
gboolean rls_row_filter_mentions(const RlsRowFilter *self, const char *column);

/* Whether a value of the column passes the conditions, which may be NULL. A number is given as CSV prints it,
 * and also matches any other spelling of itself. */
gboolean rls_where_admits(char *const *where, const char *column, const char *value, gboolean is_number);
/* "rank" for "process_rank", as a process's column is called beside metadata of the same name. */
const char *rls_where_skip_prefix(const char *column);
gboolean rls_where_check(char *const *where, GError **error);
/* Makes the temporary tables "chosen" and "chosen_problems", and leaves the other conditions in rows. */
gboolean rls_where_choose(char *const *where, RlsDb *db, RlsRowFilter *rows, GError **error);
