#include "plot_index/source/s3/listing.h"

#include <string.h>

#include "plot_index/source/s3/request.h"

typedef struct {
    char *key, *size, *etag, *modified;
} Entry;

/* One answer to ListObjectsV2. */
typedef struct {
    GArray *entries;
    char *truncated, *token, *encoding;
    gboolean is_listing;
} Page;

static void entry_clear(gpointer data)
{
    Entry *entry = data;
    g_free(entry->key);
    g_free(entry->size);
    g_free(entry->etag);
    g_free(entry->modified);
}

static void page_clear(Page *self)
{
    g_clear_pointer(&self->entries, g_array_unref);
    g_free(self->truncated);
    g_free(self->token);
    g_free(self->encoding);
    *self = (Page){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

static void start_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name,
                          G_GNUC_UNUSED const char **attributes, G_GNUC_UNUSED const char **values,
                          gpointer data, G_GNUC_UNUSED GError **error)
{
    Page *page = data;
    page->is_listing |= g_str_equal(name, "ListBucketResult");
    if (g_str_equal(name, "Contents"))
        g_array_set_size(page->entries, page->entries->len + 1);
}

static char **find_field(Page *page, const char *parent, const char *name)
{
    if (!g_str_equal(parent, "Contents"))
        return g_str_equal(name, "IsTruncated")             ? &page->truncated
               : g_str_equal(name, "NextContinuationToken") ? &page->token
               : g_str_equal(name, "EncodingType")          ? &page->encoding
                                                            : NULL;
    Entry *entry = &g_array_index(page->entries, Entry, page->entries->len - 1);
    return g_str_equal(name, "Key")            ? &entry->key
           : g_str_equal(name, "Size")         ? &entry->size
           : g_str_equal(name, "ETag")         ? &entry->etag
           : g_str_equal(name, "LastModified") ? &entry->modified
                                               : NULL;
}

static void take_text(GMarkupParseContext *context, const char *text, gsize size, gpointer data,
                      G_GNUC_UNUSED GError **error)
{
    const GSList *open = g_markup_parse_context_get_element_stack(context);
    char **field = open && open->next ? find_field(data, open->next->data, open->data) : NULL;
    if (field && !*field && size > 0)
        *field = g_strndup(text, size);
}

static gboolean has_more(const Page *page)
{
    return g_strcmp0(page->truncated, "true") == 0;
}

static gboolean parse_page(Page *page, const GString *body)
{
    static const GMarkupParser parser = {.start_element = start_element, .text = take_text};
    page_clear(page);
    page->entries = g_array_new(FALSE, TRUE, sizeof(Entry));
    g_array_set_clear_func(page->entries, entry_clear);
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, page, NULL);
    if (!g_markup_parse_context_parse(context, body->str, (gssize)body->len, NULL) ||
        !g_markup_parse_context_end_parse(context, NULL) || !page->is_listing)
        return FALSE;
    for (guint i = 0; i < page->entries->len; i++) {
        Entry *entry = &g_array_index(page->entries, Entry, i);
        if (entry->key && g_strcmp0(page->encoding, "url") == 0) {
            g_autofree char *encoded = g_strdelimit(entry->key, "+", ' ');
            entry->key = g_uri_unescape_string(encoded, NULL);
        }
        if (!entry->key || !entry->size)
            return FALSE;
    }
    return TRUE;
}

static RlsS3Verdict judge_page(RlsS3Request *request, RlsHttpResponse *response, GError **error)
{
    if (response->fault)
        return rls_s3_judge_fault(response, error);
    if (parse_page(request->data, response->body))
        return RLS_S3_DONE;
    rls_fail(error, "the answer is no S3 listing; check AWS_ENDPOINT_URL");
    return RLS_S3_RETRY;
}

/* Replaces page by the one that follows it. */
static gboolean fetch_next_page(Page *page, const char *root, const char *prefix, guint size, GError **error)
{
    g_autofree char *token = g_steal_pointer(&page->token);
    g_autoptr(GString) query = g_string_new(token ? "continuation-token=" : "");
    if (token)
        g_string_append_c(g_string_append_uri_escaped(query, token, NULL, FALSE), '&');
    g_string_append_printf(query, "encoding-type=url&list-type=2&max-keys=%u&prefix=", size);
    g_string_append_uri_escaped(query, prefix, NULL, FALSE);
    if (!rls_s3_send(&(RlsS3Request){root, query->str, .judge = judge_page, .data = page}, error))
        return FALSE;
    return !has_more(page) || (page->token && g_strcmp0(page->token, token) != 0) ||
           rls_fail(error,
                    "%s: the store does not say where its listing goes on; it must support ListObjectsV2",
                    root);
}

static char *dup_stamp(const char *size, const char *version)
{
    return g_strconcat(size, ":", version, NULL);
}

static RlsS3Verdict judge_head(RlsS3Request *request, RlsHttpResponse *response, GError **error)
{
    if (response->fault)
        return rls_s3_judge_fault(response, error);
    *(char **)request->data = dup_stamp(response->length ? response->length : "0", response->etag);
    return RLS_S3_DONE;
}

/* Like a folder's walk, this passes over hidden names and *.tmp, at any depth. */
static gboolean is_wanted(const char *below)
{
    return *below && *below != '.' && !strstr(below, "/.") && !strstr(below, ".tmp/") &&
           !g_str_has_suffix(below, ".tmp") && !g_str_has_suffix(below, "/");
}

/* Sets found if any object lies under root. Without visit, stops there. */
static gboolean list(const char *root, RlsS3ObjectFunc visit, gpointer data, gboolean *found, GError **error)
{
    const char *key = rls_s3_get_key(root);
    g_autofree char *prefix = g_strconcat(key, *key ? "/" : "", NULL);
    g_auto(Page) page = {0};
    do {
        if (!fetch_next_page(&page, root, prefix, visit ? 1000 : 2, error))
            return FALSE;
        for (guint i = 0; i < page.entries->len; i++) {
            const Entry *entry = &g_array_index(page.entries, Entry, i);
            const char *below = g_str_has_prefix(entry->key, prefix) ? entry->key + strlen(prefix) : "";
            *found |= *below != '\0';
            if (!visit || !is_wanted(below))
                continue;
            g_autofree char *path = g_strconcat(root, "/", below, NULL);
            g_autofree char *stamp = dup_stamp(entry->size, entry->etag ? entry->etag : entry->modified);
            visit(path, stamp, data);
        }
    } while (has_more(&page) && (visit || !*found));
    return TRUE;
}

/* Tries root as a folder, and then as an object. The second also follows a refusal, since a user may be
 * allowed to read an object but not to list its bucket. */
static gboolean list_or_stat(const char *root, RlsS3ObjectFunc visit, gpointer data, gboolean *is_folder,
                             GError **error)
{
    g_autoptr(GError) list_error = NULL;
    g_autoptr(GError) head_error = NULL;
    g_autofree char *stamp = NULL;
    *is_folder = FALSE;
    gboolean listed = list(root, visit, data, is_folder, &list_error);
    if (listed && *is_folder)
        return TRUE;
    if (!*is_folder && *rls_s3_get_key(root) &&
        (listed || g_error_matches(list_error, G_FILE_ERROR, G_FILE_ERROR_ACCES)) &&
        rls_s3_send(&(RlsS3Request){root, .head = TRUE, .judge = judge_head, .data = &stamp}, &head_error)) {
        if (visit)
            visit(root, stamp, data);
        return TRUE;
    }
    if (list_error)
        g_propagate_error(error, g_steal_pointer(&list_error));
    else if (head_error && !g_error_matches(head_error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        g_propagate_error(error, g_steal_pointer(&head_error));
    else
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "%s: is empty: the bucket exists, but %s", root,
                    *rls_s3_get_key(root)
                        ? "no object has this name or lies under it; check the prefix, which "
                          "must end at a '/', and that the job uploads there"
                        : "holds no object");
    return FALSE;
}

char *rls_s3_resolve(const char *path, gboolean *is_folder, GError **error)
{
    const char *name = path + strlen(RLS_S3_SCHEME);
    if (memchr(name, '@', strcspn(name, "/")) || memchr(name, ':', strcspn(name, "/"))) {
        rls_fail(error, "an s3:// path holds only a bucket and a prefix; keys go in AWS_ACCESS_KEY_ID and "
                        "AWS_SECRET_ACCESS_KEY, and a host in AWS_ENDPOINT_URL");
        return NULL;
    }
    gsize size = strlen(name);
    while (size > 0 && name[size - 1] == '/')
        size--;
    g_autofree char *root = g_strdup_printf(RLS_S3_SCHEME "%.*s", (int)size, name);
    return list_or_stat(root, NULL, NULL, is_folder, error) ? g_steal_pointer(&root) : NULL;
}

gboolean rls_s3_walk(const char *root, RlsS3ObjectFunc visit, gpointer data, GError **error)
{
    gboolean is_folder = FALSE;
    return list_or_stat(root, visit, data, &is_folder, error);
}
