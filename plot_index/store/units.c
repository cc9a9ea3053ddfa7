/* Summaries into the index, and out of it. */
#include <math.h>

#include "common/format.h"
#include "plot_index/store/schema-private.h"

static sqlite3_stmt *start_insert(RlsDb *db, const RlsStoredTable *table, gint64 owner)
{
    g_autoptr(GString) sql = g_string_new("INSERT INTO ");
    g_string_append(g_string_append(sql, table->name), " VALUES(NULL, ?");
    for (const RlsStoredField *field = table->fields; field->name; field++)
        g_string_append(sql, ", ?");
    return rls_db_query(db, g_string_append_c(sql, ')')->str, "i", owner);
}

static void insert(RlsDb *db, const RlsStoredTable *table, gint64 owner, const void *rows, guint count)
{
    sqlite3_stmt *statement = count ? start_insert(db, table, owner) : NULL;
    for (guint i = 0; statement && i < count; i++) {
        const void *row = (const char *)rows + i * table->size;
        int place = 2;
        for (const RlsStoredField *field = table->fields; field->name; field++, place++) {
            if (field->type == RLS_STORED_TEXT)
                sqlite3_bind_text(statement, place, G_STRUCT_MEMBER(const char *, row, field->offset), -1,
                                  SQLITE_STATIC);
            else if (field->type == RLS_STORED_INTEGER)
                rls_db_bind_integer(statement, place, G_STRUCT_MEMBER(gint64, row, field->offset));
            else
                sqlite3_bind_double(statement, place, G_STRUCT_MEMBER(double, row, field->offset));
        }
        rls_db_finish(db, statement);
    }
}

gint64 rls_store_add_part(RlsDb *db, gint64 unit, const RlsPart *part)
{
    insert(db, &rls_part_table, unit, part, 1);
    gint64 id = sqlite3_last_insert_rowid(rls_db_get_handle(db));
    for (guint kind = 0; kind < RLS_N_ROWS; kind++)
        if (part->rows[kind])
            insert(db, &rls_row_tables[kind], id, part->rows[kind]->data, part->rows[kind]->len);
    return id;
}

void rls_store_add_unit(RlsDb *db, const char *reader, const char *path, const char *first_file,
                        const RlsSummary *summary)
{
    rls_db_run(db, "INSERT INTO units VALUES(NULL, ?, ?, ?, ?)", "ssss", reader, path, first_file,
               summary->status);
    gint64 unit = sqlite3_last_insert_rowid(rls_db_get_handle(db));
    insert(db, &rls_problem_table, unit, summary->problems->data, summary->problems->len);
    insert(db, &rls_metadata_table, unit, summary->metadata->data, summary->metadata->len);
    insert(db, &rls_dependency_table, unit, summary->dependencies->data, summary->dependencies->len);
    for (guint i = 0; i < summary->parts->len; i++)
        rls_store_add_part(db, unit, summary->parts->pdata[i]);
}

GPtrArray *rls_store_list_files(RlsDb *db, const char *reader, const char *path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    sqlite3_stmt *row =
        rls_db_query(db, "SELECT path FROM files WHERE reader = ? AND unit_path = ?", "ss", reader, path);
    while (rls_db_next(db, row))
        g_ptr_array_add(paths, g_strdup(rls_db_get_text(row, 0)));
    g_ptr_array_sort(paths, rls_compare_natural_items);
    g_ptr_array_add(paths, NULL);
    return paths;
}

void rls_store_remove_unit(RlsDb *db, const char *reader, const char *path)
{
    gint64 unit = rls_db_run(db, "SELECT id FROM units WHERE reader = ? AND path = ?", "ss", reader, path);
    if (!unit)
        return;
    for (guint kind = 0; kind < RLS_N_ROWS; kind++) {
        g_autofree char *sql = g_strdup_printf(
            "DELETE FROM %s WHERE part IN (SELECT id FROM parts WHERE unit = ?)", rls_row_tables[kind].name);
        rls_db_run(db, sql, "i", unit);
    }
    rls_db_run(db, "DELETE FROM parts WHERE unit = ?", "i", unit);
    rls_db_run(db, "DELETE FROM problems WHERE unit = ?", "i", unit);
    rls_db_run(db, "DELETE FROM metadata WHERE unit = ?", "i", unit);
    rls_db_run(db, "DELETE FROM dependencies WHERE unit = ?", "i", unit);
    rls_db_run(db, "DELETE FROM units WHERE id = ?", "i", unit);
}

static sqlite3_stmt *select_where(RlsDb *db, const RlsStoredTable *table, const char *column, gint64 value)
{
    g_autofree char *sql = g_strdup_printf("SELECT * FROM %s WHERE %s = ? ORDER BY id", table->name, column);
    return rls_db_query(db, sql, "i", value);
}

static void read_row(sqlite3_stmt *statement, const RlsStoredTable *table, RlsSummary *summary, void *row)
{
    int column = 2;
    for (const RlsStoredField *field = table->fields; field->name; field++, column++) {
        if (field->type == RLS_STORED_TEXT)
            G_STRUCT_MEMBER(const char *, row, field->offset) =
                rls_summary_path(summary, rls_db_get_text(statement, column));
        else if (field->type == RLS_STORED_INTEGER)
            G_STRUCT_MEMBER(gint64, row, field->offset) = rls_db_get_integer(statement, column);
        else
            G_STRUCT_MEMBER(double, row, field->offset) =
                sqlite3_column_type(statement, column) == SQLITE_NULL
                    ? NAN
                    : sqlite3_column_double(statement, column);
    }
}

static void load_rows(RlsDb *db, const RlsStoredTable *table, gint64 owner, RlsSummary *summary, GArray *rows)
{
    sqlite3_stmt *statement = select_where(db, table, table->owner, owner);
    while (rls_db_next(db, statement)) {
        g_array_set_size(rows, rows->len + 1);
        read_row(statement, table, summary, rows->data + (rows->len - 1) * table->size);
    }
}

RlsPart *rls_store_load_part(RlsDb *db, gint64 id, RlsSummary *summary)
{
    RlsPart *part = rls_summary_add_part(summary, NULL, NULL, RLS_GRADE_TIMELESS, RLS_GROUP_ALONE);
    sqlite3_stmt *statement = select_where(db, &rls_part_table, "id", id);
    while (rls_db_next(db, statement))
        read_row(statement, &rls_part_table, summary, part);
    for (guint kind = 0; kind < RLS_N_ROWS; kind++) {
        part->rows[kind] = g_array_new(FALSE, FALSE, rls_row_tables[kind].size);
        load_rows(db, &rls_row_tables[kind], id, summary, part->rows[kind]);
    }
    return part;
}

static void merge_unit(RlsDb *db, RlsDb *other, sqlite3_stmt *unit)
{
    gint64 id = rls_db_get_integer(unit, 0);
    const char *reader = rls_db_get_text(unit, 1), *path = rls_db_get_text(unit, 2);
    g_autoptr(RlsSummary) summary = rls_summary_new();
    summary->status = rls_db_get_text(unit, 4);
    load_rows(other, &rls_problem_table, id, summary, summary->problems);
    load_rows(other, &rls_metadata_table, id, summary, summary->metadata);
    load_rows(other, &rls_dependency_table, id, summary, summary->dependencies);
    sqlite3_stmt *row = rls_db_query(other, "SELECT id FROM parts WHERE unit = ? ORDER BY id", "i", id);
    while (rls_db_next(other, row))
        rls_store_load_part(other, rls_db_get_integer(row, 0), summary);

    rls_store_remove_unit(db, reader, path);
    rls_store_add_unit(db, reader, path, rls_db_get_text(unit, 3), summary);
    rls_db_run(db, "DELETE FROM files WHERE reader = ? AND unit_path = ?", "ss", reader, path);
    row = rls_db_query(other, "SELECT path, stamp FROM files WHERE reader = ? AND unit_path = ?", "ss",
                       reader, path);
    while (rls_db_next(other, row))
        rls_db_run(db, "REPLACE INTO files VALUES(?, ?, ?, ?)", "ssss", rls_db_get_text(row, 0),
                   rls_db_get_text(row, 1), reader, path);
}

void rls_store_merge(RlsDb *db, RlsDb *other)
{
    sqlite3_stmt *unit =
        rls_db_query(other, "SELECT id, reader, path, first_file, status FROM units ORDER BY id", "");
    while (rls_db_next(other, unit))
        merge_unit(db, other, unit);
}
