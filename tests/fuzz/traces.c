/* The targets for what profilers write. */
#include <string.h>

#include "common/format.h"
#include "plot_index/export/tensor.h"
#include "plot_index/readers/reader.h"
#include "plot_index/scan/scanner.h"
#include "report/documents/render.h"
#include "report/documents/reports.h"
#include "tests/fuzz/fuzz.h"

static void note_span(GString *seen, RlsSpan span)
{
    g_string_append_c(seen, span.data ? '|' : '-');
    if (span.data)
        g_string_append_len(seen, span.data, (gssize)span.size);
}

static gboolean note_record(const RlsRecord *record, gpointer seen)
{
    g_string_append_printf(seen, "\n%" G_GINT64_FORMAT " %d", record->offset, record->repaired);
    for (guint i = 0; i <= RLS_FIELD_ARGS; i++)
        note_span(seen, record->fields[i]);
    note_span(seen, rls_record_get_link(record));
    return TRUE;
}

static void note_entry(RlsSpan key, RlsSpan json, gpointer seen)
{
    note_span(seen, key);
    note_span(seen, json);
}

static GString *scan(const char *path, gsize buffer_size, gboolean portable)
{
    GString *seen = g_string_new(NULL);
    g_autoptr(RlsSummary) summary = rls_summary_new();
    g_autoptr(RlsSource) source = rls_source_open(path, NULL);
    RlsScanHandler handler = {note_record, note_entry, seen, buffer_size, portable};
    g_string_append_printf(seen, "\n%d", rls_scan_trace(source, summary, &handler, NULL));
    g_string_append_printf(seen, " %u", summary->problems->len);
    return seen;
}

/* The vectorised scanner against the portable one. Small buffers put their ends in every place of a record.
 */
void fuzz_scanner(const FuzzInput *input)
{
    const FuzzFile *file = input->files->len > 0 ? input->files->pdata[0] : NULL;
    if (!file || !file->path)
        return;
    gsize buffer_size = (16 + input->size % 7) << input->size % 9;
    g_autoptr(GString) portable = scan(file->path, buffer_size, TRUE);
    g_autoptr(GString) vectorised = scan(file->path, buffer_size, FALSE);
    g_assert_cmpstr(vectorised->str, ==, portable->str);
    g_assert_true(g_string_equal(vectorised, portable));
}

static void check_part(const RlsPart *part)
{
    const GArray *cells = part->rows[RLS_ROWS_CELLS];
    gint64 left = part->wall_ns;
    g_assert_true(left >= 0 || left == RLS_UNKNOWN);
    for (guint i = 0; cells && i < cells->len; i++) {
        const RlsCell *cell = &g_array_index(cells, RlsCell, i);
        g_assert_true(g_utf8_validate(cell->operation, -1, NULL) &&
                      g_utf8_validate(cell->category, -1, NULL));
        g_assert_cmpint(cell->ns, >=, 0);
        left -= part->grade == RLS_GRADE_RAW ? cell->ns : 0;
    }
    if (cells && part->grade == RLS_GRADE_RAW)
        g_assert_cmpint(left, ==, 0);
}

/* The lead's stacks add up to the wall time too, in the files of other profilers. */
static void check_stacks(const RlsPart *part)
{
    const GArray *times = part->rows[RLS_ROWS_STACK_TIMES];
    if (!times || g_str_equal(part->format, "rls"))
        return;
    gint64 left = part->wall_ns;
    for (guint i = 0; i < times->len; i++) {
        const RlsTimeRow *time = &g_array_index(times, RlsTimeRow, i);
        g_assert_cmpint(time->ns, >, 0);
        left -= time->is_lead ? time->ns : 0;
    }
    g_assert_cmpint(left, ==, 0);
}

static void read_unit(const FuzzInput *input, const RlsReader *reader, GPtrArray *paths)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RlsSummary) summary = rls_summary_new();
    g_ptr_array_sort(paths, rls_compare_natural_items);
    g_ptr_array_add(paths, NULL);
    /* Some inputs are sorted on disk. */
    RlsUnit unit = {(const char *const *)paths->pdata, summary, input->size % 4 ? 1 << 20 : 1};
    if (!rls_reader_read(reader, &unit, &error)) {
        g_assert_true(g_str_has_prefix(error->message, input->folder));
        return;
    }
    g_assert_no_error(error);
    for (guint i = 0; i < summary->parts->len; i++) {
        check_part(summary->parts->pdata[i]);
        check_stacks(summary->parts->pdata[i]);
    }
}

/* The files that join the first trace in its unit. */
void fuzz_readers(const FuzzInput *input)
{
    const RlsReader *reader = NULL;
    g_autofree char *unit = NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < input->files->len; i++) {
        const char *path = ((const FuzzFile *)input->files->pdata[i])->path;
        const RlsReader *found = path ? rls_reader_recognise(path, NULL) : NULL;
        if (!found || !g_strv_contains(input->readers, found->name))
            continue;
        g_autofree char *folder = found->dup_folder ? found->dup_folder(path) : g_strdup(path);
        if (!reader) {
            reader = found;
            unit = g_strdup(folder);
        }
        if (found == reader && g_str_equal(folder, unit))
            g_ptr_array_add(paths, (gpointer)path);
    }
    if (reader)
        read_unit(input, reader, paths);
}

/* From files to runs, tables and the summary, as rls-report does it. */
void fuzz_index(const FuzzInput *input)
{
    const char *where = fuzz_get_text(input, "--where");
    RlsSelection selection = {.where = where ? (char *[]){(char *)where, NULL} : NULL,
                              .from = (char *)fuzz_get_text(input, "--from"),
                              .to = (char *)fuzz_get_text(input, "--to"),
                              .steps = (char *)fuzz_get_text(input, "--steps")};
    g_autoptr(GError) error = NULL;
    g_autoptr(RlsDataset) dataset =
        rls_dataset_open(&selection, (char *[]){(char *)input->folder, NULL}, &error);
    for (const char *const *name = rls_dataset_list_tables(); dataset && !error && *name; name++) {
        const RlsTable *table = rls_dataset_get_table(dataset, *name, &error);
        if (table)
            g_string_free(rls_table_to_csv(table), TRUE);
    }
    g_auto(RlsReport) report = {dataset};
    g_autoptr(RlsDocument) summary =
        dataset && !error ? rls_report_new_summary(&report, RLS_FOR_TERMINAL, &error) : NULL;
    if (summary) {
        rls_document_print_terminal(summary);
        rls_document_print_markdown(summary);
    }
    /* No file may make a query fail, which would take the other runs with it. */
    if (error && strstr(error->message, "cannot use the index"))
        g_error("%s", error->message);
}

void fuzz_tensors(const FuzzInput *input)
{
    g_autofree char *out = g_build_filename(input->folder, "out.npy", NULL);
    for (guint i = 0; i < input->files->len; i++) {
        const FuzzFile *file = input->files->pdata[i];
        g_autoptr(GError) error = NULL;
        if (file->path && g_str_has_suffix(file->name, ".tfevents") &&
            !rls_tensor_save(file->path, 0, (gint64)file->content->len, "w", out, &error))
            g_assert_nonnull(strstr(error->message, file->path));
    }
    const char *where = fuzz_get_text(input, "--where");
    RlsSelection selection = {.where = where ? (char *[]){(char *)where, NULL} : NULL};
    g_autoptr(GError) error = NULL;
    rls_export_tensor(&selection, (char *[]){(char *)input->folder, NULL}, where ? out : NULL, &error);
}
