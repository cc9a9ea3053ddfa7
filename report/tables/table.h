/* Rows of typed values under named columns. Every figure, sheet and CSV is made from these. */
#pragma once

#include <glib.h>

typedef enum {
    RLS_TYPE_TEXT,
    RLS_TYPE_INTEGER,
    RLS_TYPE_SECONDS, /* held as integer nanoseconds, shown with nine decimals */
    RLS_TYPE_PERCENT, /* 0 to 100 */
    RLS_TYPE_REAL,
    RLS_TYPE_BOOLEAN,
} RlsType;

typedef struct {
    const char *name;
    RlsType type;
} RlsColumn;

typedef struct RlsTable RlsTable;

/* columns ends with a NULL name, or is NULL. Names and values are copied. */
RlsTable *rls_table_new(const char *name, const RlsColumn *columns);
/* A table without columns that shares its store of texts with other, which makes copying between them quick.
 */
RlsTable *rls_table_new_beside(const char *name, const RlsTable *other);
/* A copy of the columns that names lists, up to a NULL, in that order. */
RlsTable *rls_table_copy_columns(const RlsTable *self, const char *const *names);
void rls_table_free(RlsTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsTable, rls_table_free)

/* Both return the new position. Values start out empty: not recorded. */
guint rls_table_add_column(RlsTable *self, const char *name, RlsType type);
guint rls_table_add_row(RlsTable *self);

const char *rls_table_get_name(const RlsTable *self);
guint rls_table_count_rows(const RlsTable *self);
guint rls_table_count_columns(const RlsTable *self);
const RlsColumn *rls_table_get_column(const RlsTable *self, guint column);
/* -1 when there is no such column. */
int rls_table_find_column(const RlsTable *self, const char *name);
/* For a column that must exist. */
guint rls_table_column(const RlsTable *self, const char *name);

/* The nearest integer. NaN and what does not fit give G_MININT64, which leaves a value empty. */
gint64 rls_round_to_integer(double value);

/* NULL leaves the value empty. Bytes that are not UTF-8 become U+FFFD. */
void rls_table_set_text(RlsTable *self, guint row, guint column, const char *text);
/* For integers, booleans and, in nanoseconds, seconds. */
void rls_table_set_integer(RlsTable *self, guint row, guint column, gint64 value);
/* For any numeric column; seconds as seconds. NaN and infinity leave the value empty. */
void rls_table_set_number(RlsTable *self, guint row, guint column, double value);
/* The two columns have one type. */
void rls_table_copy_value(RlsTable *self, guint row, guint column, const RlsTable *from, guint from_row,
                          guint from_column);

gboolean rls_table_is_empty(const RlsTable *self, guint row, guint column);
/* "" when empty. Equal texts of one table are one pointer, valid until the table is freed. */
const char *rls_table_get_text(const RlsTable *self, guint row, guint column);
/* 0 when empty. */
gint64 rls_table_get_integer(const RlsTable *self, guint row, guint column);
/* NaN when empty; seconds as seconds. */
double rls_table_get_number(const RlsTable *self, guint row, guint column);

/* The first row after first that differs from it in any of the text columns from_column to to_column. */
guint rls_table_find_group_end(const RlsTable *self, guint first, guint from_column, guint to_column);

/* Appends the value as a CSV holds it, unquoted. */
void rls_table_print_value(const RlsTable *self, guint row, guint column, GString *out);
/* RFC 4180 with LF line ends. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
GString *rls_table_to_csv(const RlsTable *self);
