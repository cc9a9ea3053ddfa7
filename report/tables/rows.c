/* Turns the rows of a query into a table, matching columns by name. */
#include "report/tables/dataset-private.h"

typedef struct {
    RlsDataset *dataset;
    const RlsQuery *query;
    RlsTable *table;
    GHashTable *metadata; /* each key's column in the table */
    guint metadata_count;
} Reading;

static void set_value(RlsTable *table, guint row, guint column, sqlite3_stmt *from, int place)
{
    int stored = sqlite3_column_type(from, place);
    RlsType type = rls_table_get_column(table, column)->type;
    if (stored == SQLITE_NULL)
        return;
    if (type == RLS_TYPE_TEXT)
        rls_table_set_text(table, row, column, rls_db_get_text(from, place));
    else if (type == RLS_TYPE_PERCENT || type == RLS_TYPE_REAL)
        rls_table_set_number(table, row, column, sqlite3_column_double(from, place));
    else if (stored == SQLITE_INTEGER)
        rls_table_set_integer(table, row, column, sqlite3_column_int64(from, place));
    else
        rls_table_set_integer(table, row, column, rls_round_to_integer(sqlite3_column_double(from, place)));
}

static void add_metadata_columns(Reading *self)
{
    sqlite3_stmt *key = rls_dataset_query(self->dataset, "metadata-columns", "");
    for (; rls_db_next(self->dataset->db, key); self->metadata_count++) {
        const char *type = rls_db_text(key, "type");
        guint column = rls_table_add_column(self->table, rls_db_text(key, "name"),
                                            g_str_equal(type, "integer") ? RLS_TYPE_INTEGER
                                            : g_str_equal(type, "real")  ? RLS_TYPE_REAL
                                                                         : RLS_TYPE_TEXT);
        g_hash_table_insert(self->metadata, g_strdup(rls_db_text(key, "key")), GUINT_TO_POINTER(column));
    }
}

static void add_columns(Reading *self)
{
    const GArray *columns = self->query->columns;
    for (guint i = 0; i < columns->len; i++) {
        const RlsColumn *head = &g_array_index(columns, RlsDeclaredColumn, i).head;
        /* The columns after the metadata give way to a key of the same name. */
        g_autofree char *name =
            self->metadata_count > 0 ? rls_store_dup_column_name(self->dataset->db, head->name) : NULL;
        rls_table_add_column(self->table, name ? name : head->name, head->type);
        if (i + 1 == self->query->metadata_place)
            add_metadata_columns(self);
    }
}

static void set_metadata(const Reading *self, guint row, gint64 run_id)
{
    RlsDb *db = self->dataset->db;
    sqlite3_stmt *pair =
        rls_db_query(db, "SELECT key, value FROM run_metadata WHERE run_id = ?", "i", run_id);
    while (rls_db_next(db, pair)) {
        guint column = GPOINTER_TO_UINT(g_hash_table_lookup(self->metadata, rls_db_text(pair, "key")));
        if (column)
            set_value(self->table, row, column, pair, rls_db_column(pair, "value"));
    }
}

/* Fills in the part's names and metadata. parts is the table of chosen-parts.sql. */
static void name_part(const Reading *self, guint row, const RlsTable *parts, gint64 position)
{
    guint positions = self->query->part_columns, run_ids = positions + 1, found = 0;
    for (guint end = rls_table_count_rows(parts); found + 1 < end;) {
        guint middle = (found + end) / 2;
        if (rls_table_get_integer(parts, middle, positions) <= position)
            found = middle;
        else
            end = middle;
    }
    for (guint i = 0; i < self->query->part_columns; i++)
        rls_table_copy_value(self->table, row, i, parts, found, i);
    if (self->metadata_count > 0)
        set_metadata(self, row, rls_table_get_integer(parts, found, run_ids));
}

RlsTable *rls_dataset_read_rows(RlsDataset *dataset, const RlsQuery *query, sqlite3_stmt *rows)
{
    g_autoptr(GHashTable) metadata = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const RlsTable *parts =
        query->part_columns ? rls_dataset_get_view(dataset, "chosen-parts", 0, NULL) : NULL;
    Reading self = {dataset, query, rls_table_new_beside(query->name, parts), metadata};
    add_columns(&self);
    if (!rows)
        return self.table;

    guint count = query->columns->len;
    g_autofree int *places = g_new0(int, count);
    for (guint i = query->part_columns; i < count; i++)
        places[i] = rls_db_column(rows, g_array_index(query->columns, RlsDeclaredColumn, i).head.name);
    int position = parts ? rls_db_column(rows, "position") : -1;
    while (rls_db_next(dataset->db, rows)) {
        guint row = rls_table_add_row(self.table);
        if (parts)
            name_part(&self, row, parts, sqlite3_column_int64(rows, position));
        for (guint i = query->part_columns; i < count; i++)
            set_value(self.table, row, i < query->metadata_place ? i : i + self.metadata_count, rows,
                      places[i]);
    }
    return self.table;
}
