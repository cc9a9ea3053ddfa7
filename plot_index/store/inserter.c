#include "plot_index/store/inserter-private.h"

static sqlite3_stmt *prepare(const RlsInserter *self, guint rows)
{
    /* The caller rolls back after any failure, so OR FAIL spares SQLite a journal for each statement. */
    g_autoptr(GString) sql = g_string_new(NULL), values = g_string_new("(?");
    g_string_printf(sql, "INSERT OR FAIL INTO %s(%s", self->table->name, self->table->owner);
    for (const RlsStoredField *field = self->table->fields; field->name; field++) {
        g_string_append(g_string_append_c(sql, ','), field->name);
        g_string_append(values, ",?");
    }
    for (guint i = 0; i < rows; i++)
        g_string_append(g_string_append(sql, i ? ")," : ") VALUES"), values->str);
    return rls_db_query(self->db, g_string_append_c(sql, ')')->str, "");
}

static void store(const RlsInserter *self, sqlite3_stmt *statement, guint first, guint end)
{
    int parameter = 1;
    for (guint i = first; statement && i < end; i++) {
        const void *row = self->rows[i];
        sqlite3_bind_int64(statement, parameter++, self->owners[i]);
        for (const RlsStoredField *field = self->table->fields; field->name; field++, parameter++) {
            if (field->type == RLS_STORED_TEXT)
                sqlite3_bind_text(statement, parameter, G_STRUCT_MEMBER(const char *, row, field->offset), -1,
                                  SQLITE_STATIC);
            else if (field->type == RLS_STORED_INTEGER)
                rls_db_bind_integer(statement, parameter, G_STRUCT_MEMBER(gint64, row, field->offset));
            else
                sqlite3_bind_double(statement, parameter, G_STRUCT_MEMBER(double, row, field->offset));
        }
    }
    rls_db_finish(self->db, statement);
}

void rls_inserter_add(RlsInserter *self, gint64 owner, const void *row)
{
    self->owners[self->count] = owner;
    self->rows[self->count++] = row;
    if (self->count < RLS_INSERTER_ROWS)
        return;
    self->for_many = self->for_many ? self->for_many : prepare(self, RLS_INSERTER_ROWS);
    store(self, self->for_many, 0, self->count);
    self->count = 0;
}

void rls_inserter_flush(RlsInserter *self)
{
    sqlite3_stmt *for_one = self->count ? prepare(self, 1) : NULL;
    for (guint i = 0; i < self->count; i++)
        store(self, for_one, i, i + 1);
    self->count = 0;
}
