/* Tables as JSON. It is written directly, as a tree of a million values would cost many times its text. */
#pragma once

#include "report/tables/table.h"

/* Each table under its name, as an array for each column. The path "-" is standard output. */
gboolean rls_tables_save_json(const GPtrArray *tables, const char *path, GError **error);

/* An array of the tables in the form that templates/report.js reads, safe inside a <script> element. It takes
 * about budget bytes at most: the largest tables keep only their first rows. With shares_frames, the table
 * "stacks" holds each frame only once. */
void rls_json_append_packed(GString *out, const GPtrArray *tables, gsize budget, gboolean shares_frames);
