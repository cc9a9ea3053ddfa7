#include "report/documents/source-lookup.h"

#include <stdlib.h>
#include <string.h>

#include "common/source-files.h"
#include "report/documents/line.h"

#define NEIGHBOURS 4 /* on each side */
#define FURTHEST_MOVE 200
#define MOST_FILES 64
#define MOST_LINE_WIDTH 200
#define TAB_WIDTH 4

struct RlsSourceLookup {
    GHashTable *files; /* from a path to its SourceFile */
    guint read;
};

typedef struct {
    GPtrArray *lines; /* NULL if it is not at hand */
    guint32 *hashes;
} SourceFile;

static void free_file(gpointer data)
{
    SourceFile *file = data;
    g_clear_pointer(&file->lines, g_ptr_array_unref);
    g_free(file->hashes);
    g_free(file);
}

RlsSourceLookup *rls_source_lookup_new(void)
{
    return g_memdup2(&(RlsSourceLookup){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file)},
                     sizeof(RlsSourceLookup));
}

void rls_source_lookup_free(RlsSourceLookup *self)
{
    g_hash_table_unref(self->files);
    g_free(self);
}

static gboolean is_named_as_source(const char *path)
{
    static const char *const suffixes[] = {".py",  ".pyx", ".c",   ".h",  ".cc", ".cpp", ".cxx", ".hh",
                                           ".hpp", ".cu",  ".cuh", ".rs", ".f",  ".f90", NULL};
    const char *suffix = strrchr(path, '.');
    return suffix && g_strv_contains(suffixes, suffix);
}

static const SourceFile *get_file(RlsSourceLookup *self, const char *path)
{
    SourceFile *file = g_hash_table_lookup(self->files, path);
    if (file)
        return file;
    g_hash_table_insert(self->files, g_strdup(path), file = g_new0(SourceFile, 1));
    g_autofree char *target = self->read < MOST_FILES ? realpath(path, NULL) : NULL;
    if (!target || !is_named_as_source(target) || !(file->lines = rls_source_read_lines(target)))
        return file;
    self->read++;
    file->hashes = g_new0(guint32, file->lines->len);
    for (guint i = 0; i < file->lines->len; i++)
        file->hashes[i] = rls_source_hash_line(file->lines->pdata[i]);
    return file;
}

/* The recorded number if that line is unchanged, else that of the only such line nearby, else 0. */
static guint find_line(const SourceFile *file, gint64 line, guint32 hash)
{
    gint64 count = file->lines->len, found = 0;
    if (line <= count && file->hashes[line - 1] == hash)
        return line;
    for (gint64 number = MAX(line - FURTHEST_MOVE, 1); number <= MIN(line + FURTHEST_MOVE, count); number++) {
        if (file->hashes[number - 1] == hash && found)
            return 0;
        found = file->hashes[number - 1] == hash ? number : found;
    }
    return found;
}

static gboolean is_blank(const SourceFile *file, guint number)
{
    return file->hashes[number - 1] == rls_source_hash_line("");
}

RlsExcerpt rls_source_lookup_find(RlsSourceLookup *self, const char *path, gint64 line, guint32 hash)
{
    /* Every file has an empty line, so that one proves nothing. */
    if (line < 1 || line > G_MAXUINT32 || !hash || hash == rls_source_hash_line(""))
        return (RlsExcerpt){RLS_LINE_ABSENT};
    const SourceFile *file = get_file(self, path);
    guint number = file->lines ? find_line(file, line, hash) : 0;
    if (!number)
        return (RlsExcerpt){file->lines ? RLS_LINE_CHANGED : RLS_LINE_ABSENT};
    RlsExcerpt excerpt = {RLS_LINE_FOUND, number, number > NEIGHBOURS ? number - NEIGHBOURS : 1,
                          MIN(number + NEIGHBOURS, file->lines->len), file->lines};
    while (is_blank(file, excerpt.first))
        excerpt.first++;
    while (is_blank(file, excerpt.last))
        excerpt.last--;
    return excerpt;
}

char *rls_excerpt_dup_line(const RlsExcerpt *self, guint number)
{
    g_autoptr(GString) spaced = g_string_new(NULL);
    const char *text = self->lines->pdata[number - 1];
    for (text += g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0; *text && spaced->len < 8 * MOST_LINE_WIDTH;
         text++) {
        g_string_append_c(spaced, *text == '\t' ? ' ' : *text);
        while (*text == '\t' && spaced->len % TAB_WIDTH)
            g_string_append_c(spaced, ' ');
    }
    g_autofree char *line = rls_line_new(spaced->str);
    const char *end = rls_line_find_fit(line, MOST_LINE_WIDTH);
    return g_strdup_printf("%.*s%s", (int)(end - line), line, *end ? "…" : "");
}
