#include "report/documents/json.h"

#include <stdio.h>
#include <string.h>

#include "common/output.h"

/* Beyond what JSON asks for, this escapes the controls that a terminal would obey, and "<", so that no name
 * can end a <script> element or open a comment in it. */
static void append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (const char *at = text; *at; at++) {
        gboolean is_c1 = (guchar)*at == 0xC2 && (guchar)at[1] < 0xA0; /* its second byte is its number */
        if (is_c1 || g_ascii_iscntrl(*at) || *at == '<') {
            at += is_c1;
            g_string_append_printf(out, "\\u%04x", (guchar)*at);
            continue;
        }
        if (*at == '"' || *at == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

static RlsType type_of(const RlsTable *table, guint column)
{
    return rls_table_get_column(table, column)->type;
}

/* Turns the comma after the last member, if there was any, into the closing bracket. */
static void close_with(GString *out, const char *end)
{
    if (out->str[out->len - 1] == ',')
        g_string_truncate(out, out->len - 1);
    g_string_append(out, end);
}

static void append_column(GString *out, const RlsTable *table, guint column)
{
    g_string_append(out, "\n  ");
    append_string(out, rls_table_get_column(table, column)->name);
    g_string_append(out, ": [");
    for (guint row = 0; row < rls_table_count_rows(table); row++) {
        if (rls_table_is_empty(table, row, column))
            g_string_append(out, "null");
        else if (type_of(table, column) == RLS_TYPE_TEXT)
            append_string(out, rls_table_get_text(table, row, column));
        else
            rls_table_print_value(table, row, column, out);
        g_string_append_c(out, ',');
    }
    close_with(out, "],");
}

gboolean rls_tables_save_json(const GPtrArray *tables, const char *path, GError **error)
{
    g_autoptr(GString) out = g_string_new("{");
    for (guint i = 0; i < tables->len; i++) {
        g_string_append(out, "\n ");
        append_string(out, rls_table_get_name(tables->pdata[i]));
        g_string_append(out, ": {");
        for (guint column = 0; column < rls_table_count_columns(tables->pdata[i]); column++)
            append_column(out, tables->pdata[i], column);
        close_with(out, "\n },");
    }
    close_with(out, "\n}\n");
    if (!g_str_equal(path, "-"))
        return rls_output_save(path, out->str, out->len, error);
    fwrite(out->str, 1, out->len, stdout);
    return TRUE;
}

/* One column on its way into the page: its distinct texts, and its values with repeats as [count, value]. */
typedef struct {
    GString *texts, *values;
    GHashTable *numbers; /* of the texts */
    char last[G_ASCII_DTOSTR_BUF_SIZE];
    guint repeats;
    /* Only of a column of stacks, whose texts are lists of numbers: its distinct frames. */
    GString *frames;
    GHashTable *frame_numbers;
} Packed;

static void append_stack(Packed *self, const char *text)
{
    g_auto(GStrv) frames = g_strsplit(text, ";", -1);
    g_string_append_c(self->texts, '[');
    for (char **frame = frames; *frame; frame++) {
        gpointer number = NULL;
        if (!g_hash_table_lookup_extended(self->frame_numbers, *frame, NULL, &number)) {
            number = GUINT_TO_POINTER(g_hash_table_size(self->frame_numbers));
            g_hash_table_insert(self->frame_numbers, g_strdup(*frame), number);
            append_string(self->frames, *frame);
            g_string_append_c(self->frames, ',');
        }
        g_string_append_printf(self->texts, "%u,", GPOINTER_TO_UINT(number));
    }
    close_with(self->texts, "]");
}

static gsize measure_packed(const Packed *self)
{
    return self->texts->len + self->values->len + (self->frames ? self->frames->len : 0);
}

static void flush_repeats(Packed *self)
{
    if (self->repeats > 2) {
        g_string_append_printf(self->values, "[%u,%s],", self->repeats, self->last);
        self->repeats = 0;
    }
    for (; self->repeats > 0; self->repeats--)
        g_string_append_c(g_string_append(self->values, self->last), ',');
}

/* Texts become their numbers and seconds nanoseconds. Returns by how many bytes the column grew. */
static gsize pack_value(Packed *self, const RlsTable *table, guint row, guint column)
{
    gsize before = measure_packed(self);
    char value[sizeof self->last] = "null";
    RlsType type = type_of(table, column);
    if (type == RLS_TYPE_TEXT) {
        const char *text = rls_table_get_text(table, row, column);
        if (row > 0 && text == rls_table_get_text(table, row - 1, column)) {
            self->repeats++;
            return 0;
        }
        gpointer number = NULL;
        if (!g_hash_table_lookup_extended(self->numbers, text, NULL, &number)) {
            number = GUINT_TO_POINTER(g_hash_table_size(self->numbers));
            g_hash_table_insert(self->numbers, (gpointer)text, number);
            if (self->frames)
                append_stack(self, text);
            else
                append_string(self->texts, text);
            g_string_append_c(self->texts, ',');
        }
        g_snprintf(value, sizeof value, "%u", GPOINTER_TO_UINT(number));
    } else if (rls_table_is_empty(table, row, column)) {
        /* stays null */
    } else if (type == RLS_TYPE_PERCENT || type == RLS_TYPE_REAL) {
        g_ascii_formatd(value, sizeof value, type == RLS_TYPE_REAL ? "%.12g" : "%.4g",
                        rls_table_get_number(table, row, column));
    } else {
        gint64 number = rls_table_get_integer(table, row, column);
        gboolean is_exact = type == RLS_TYPE_SECONDS || ABS(number) < G_GINT64_CONSTANT(1) << 53;
        g_snprintf(value, sizeof value, is_exact ? "%" G_GINT64_FORMAT : "\"%" G_GINT64_FORMAT "\"", number);
    }
    if (!g_str_equal(value, self->last)) {
        flush_repeats(self);
        memcpy(self->last, value, sizeof value);
    }
    self->repeats++;
    return measure_packed(self) - before;
}

static GString *pack_table(const RlsTable *table, gsize budget, gboolean shares_frames)
{
    static const char *const types[] = {
        [RLS_TYPE_TEXT] = "text",       [RLS_TYPE_INTEGER] = "integer", [RLS_TYPE_SECONDS] = "seconds",
        [RLS_TYPE_PERCENT] = "percent", [RLS_TYPE_REAL] = "real",       [RLS_TYPE_BOOLEAN] = "boolean"};
    guint count = rls_table_count_columns(table), rows = 0;
    g_autofree Packed *columns = g_new(Packed, count);
    for (guint i = 0; i < count; i++)
        columns[i] = (Packed){g_string_new("["), g_string_new("["), g_hash_table_new(NULL, NULL)};
    int stacks = shares_frames && g_str_equal(rls_table_get_name(table), "stacks")
                     ? rls_table_find_column(table, "stack")
                     : -1;
    g_autoptr(GString) frames = g_string_new("[");
    g_autoptr(GHashTable) frame_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (stacks >= 0) {
        columns[stacks].frames = frames;
        columns[stacks].frame_numbers = frame_numbers;
    }
    for (gsize size = 0; rows < rls_table_count_rows(table) && size < budget; rows++)
        for (guint i = 0; i < count; i++)
            size += pack_value(&columns[i], table, rows, i);

    GString *out = g_string_new("{\"name\":");
    append_string(out, rls_table_get_name(table));
    g_string_append_printf(out, ",\"rows\":%u,\"all_rows\":%u,\"columns\":[", rows,
                           rls_table_count_rows(table));
    for (guint i = 0; i < count; i++) {
        flush_repeats(&columns[i]);
        close_with(columns[i].texts, "]");
        close_with(columns[i].values, "]");
        g_string_append(out, "\n{\"name\":");
        append_string(out, rls_table_get_column(table, i)->name);
        if (columns[i].frames) {
            close_with(frames, "]");
            g_string_append_printf(out, ",\"frames\":%s", frames->str);
        }
        g_string_append_printf(out, ",\"type\":\"%s\",\"texts\":%s,\"values\":%s},", types[type_of(table, i)],
                               columns[i].texts->str, columns[i].values->str);
        g_string_free(columns[i].texts, TRUE);
        g_string_free(columns[i].values, TRUE);
        g_hash_table_unref(columns[i].numbers);
    }
    close_with(out, "]}");
    return out;
}

static int compare_lengths(gconstpointer a, gconstpointer b)
{
    guint x = rls_table_count_rows(*(RlsTable *const *)a), y = rls_table_count_rows(*(RlsTable *const *)b);
    return (x > y) - (x < y);
}

/* Tables are packed from the shortest to the longest. Each may take half of the budget that is left, and the
 * last one all of it. */
void rls_json_append_packed(GString *out, const GPtrArray *tables, gsize budget, gboolean shares_frames)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, (GPtrArray *)tables, NULL, NULL);
    g_ptr_array_sort(order, compare_lengths);
    g_autoptr(GHashTable) packed = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < order->len; i++) {
        GString *text = pack_table(order->pdata[i], budget / MIN(order->len - i, 2), shares_frames);
        budget -= MIN(text->len, budget);
        g_hash_table_insert(packed, order->pdata[i], g_string_free(text, FALSE));
    }
    g_string_append_c(out, '[');
    for (guint i = 0; i < tables->len; i++)
        g_string_append_c(g_string_append(out, g_hash_table_lookup(packed, tables->pdata[i])), ',');
    close_with(out, "]");
}
