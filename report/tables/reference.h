/* The tables' declarations, written out for people. The caller frees the texts. */
#pragma once

#include <glib.h>

/* In Markdown: one table's columns, or with NULL the whole of docs/tables.md. NULL for an unknown name. */
char *rls_tables_dup_reference(const char *name);
/* For --help: each table's name and columns. */
char *rls_tables_dup_help(void);
