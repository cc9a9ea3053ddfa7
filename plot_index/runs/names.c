#include "plot_index/runs/names.h"

#include <string.h>

static void lengthen(RlsPathName *name, GStringChunk *texts)
{
    const char *slash = strrchr(name->context, '/');
    if (slash && slash[1]) {
        g_autofree char *text = g_strconcat(slash + 1, "/", name->text, NULL);
        name->text = g_string_chunk_insert_const(texts, text);
    }
    name->context = slash ? g_string_chunk_insert_len(texts, name->context, slash - name->context) : "";
}

/* For things in one folder, which no path tells apart. */
static void number(GPtrArray *namesakes, GStringChunk *texts)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < namesakes->len; i++) {
        RlsPathName *name = namesakes->pdata[i];
        if (!g_hash_table_contains(numbers, name->identity))
            g_hash_table_insert(numbers, (gpointer)name->identity,
                                GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name->identity));
        g_autofree char *text = g_strdup_printf("%s (%u)", name->text, place);
        if (place > 1)
            name->text = g_string_chunk_insert_const(texts, text);
    }
}

/* TRUE if the names clashed. */
static gboolean separate(GPtrArray *namesakes, GStringChunk *texts)
{
    const RlsPathName *first = namesakes->pdata[0];
    gboolean clash = FALSE, apart = FALSE;
    for (guint i = 1; i < namesakes->len; i++) {
        const RlsPathName *name = namesakes->pdata[i];
        clash |= name->identity != first->identity;
        apart |= !g_str_equal(name->context, first->context);
    }
    if (clash && !apart)
        number(namesakes, texts);
    for (guint i = 0; clash && apart && i < namesakes->len; i++)
        lengthen(namesakes->pdata[i], texts);
    return clash;
}

/* TRUE if any names clashed, and so were changed. */
static gboolean separate_all(GPtrArray *names, GStringChunk *texts)
{
    /* Equal names form a chain. Links are positions in names, counted from 1. */
    g_autoptr(GHashTable) chains = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree guint *next = g_new(guint, names->len + 1);
    for (guint i = names->len; i > 0; i--) {
        gpointer text = (gpointer)((RlsPathName *)names->pdata[i - 1])->text;
        next[i] = GPOINTER_TO_UINT(g_hash_table_lookup(chains, text));
        g_hash_table_insert(chains, text, GUINT_TO_POINTER(i));
    }
    gboolean clashed = FALSE;
    g_autoptr(GPtrArray) namesakes = g_ptr_array_new();
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, chains);
    for (gpointer first = NULL; g_hash_table_iter_next(&iter, NULL, &first);) {
        if (!next[GPOINTER_TO_UINT(first)])
            continue;
        g_ptr_array_set_size(namesakes, 0);
        for (guint i = GPOINTER_TO_UINT(first); i; i = next[i])
            g_ptr_array_add(namesakes, names->pdata[i - 1]);
        clashed |= separate(namesakes, texts);
    }
    return clashed;
}

void rls_names_separate(GPtrArray *names, GStringChunk *texts)
{
    while (separate_all(names, texts))
        continue;
}
