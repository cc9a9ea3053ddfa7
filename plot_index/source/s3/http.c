#include "plot_index/source/s3/http.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <string.h>

enum {
    CONNECT_SECONDS = 15,
    STALL_SECONDS = 30,
    RECEIVE_BUFFER = 128 * 1024
};

/* clang-format off */
#define FUNCTIONS(F) \
    F(global_init) F(easy_init) F(easy_setopt) F(easy_perform) F(easy_getinfo) F(easy_strerror) \
    F(slist_append) F(slist_free_all)
#define DECLARE(name) __typeof__(curl_##name) *(name);
#define RESOLVE(name) whole = whole && (curl.name = (__typeof__(curl.name))dlsym(library, "curl_" #name));
/* clang-format on */

static struct {
    FUNCTIONS(DECLARE)
} curl;

/* Handles not in use, each with its open connections. The last used is the first reused. */
static GSList *idle;
G_LOCK_DEFINE_STATIC(idle);

typedef struct {
    RlsHttpResponse *response;
    gsize limit;
} Transfer;

/* NULL, or why libcurl cannot be used. */
static gpointer load(G_GNUC_UNUSED gpointer data)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    gboolean whole = library != NULL;
    FUNCTIONS(RESOLVE)
    if (!whole)
        return g_strdup(dlerror());
    CURLcode result = curl.global_init(CURL_GLOBAL_DEFAULT);
    return result == CURLE_OK ? NULL : g_strdup(curl.easy_strerror(result));
}

static size_t take_body(char *data, G_GNUC_UNUSED size_t one, size_t size, void *context)
{
    const Transfer *transfer = context;
    if (size > transfer->limit - transfer->response->body->len)
        return 0;
    g_string_append_len(transfer->response->body, data, (gssize)size);
    return size;
}

static void keep_header(const char *line, gsize size, const char *name, char **value)
{
    gsize length = strlen(name);
    if (size < length || g_ascii_strncasecmp(line, name, length) != 0)
        return;
    g_free(*value);
    *value = g_strstrip(g_strndup(line + length, size - length));
}

static size_t take_header(char *line, G_GNUC_UNUSED size_t one, size_t size, void *context)
{
    RlsHttpResponse *response = context;
    keep_header(line, size, "etag:", &response->etag);
    keep_header(line, size, "content-range:", &response->range);
    keep_header(line, size, "content-length:", &response->length);
    keep_header(line, size, "x-amz-bucket-region:", &response->region);
    return size;
}

static CURL *take_handle(void)
{
    G_LOCK(idle);
    CURL *handle = idle ? idle->data : NULL;
    idle = g_slist_delete_link(idle, idle);
    G_UNLOCK(idle);
    if (handle || !(handle = curl.easy_init()))
        return handle;
    curl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl.easy_setopt(handle, CURLOPT_USERAGENT, "rls");
    curl.easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER);
    curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_header);
    return handle;
}

static gboolean is_transient(CURLcode result)
{
    return result != CURLE_WRITE_ERROR && result != CURLE_PEER_FAILED_VERIFICATION &&
           result != CURLE_SSL_CACERT_BADFILE && result != CURLE_URL_MALFORMAT &&
           result != CURLE_UNSUPPORTED_PROTOCOL;
}

gboolean rls_http_send(const RlsHttpRequest *request, RlsHttpResponse *response, GError **error)
{
    static GOnce loading = G_ONCE_INIT;
    const char *cause = g_once(&loading, load, NULL);
    CURL *handle = cause ? NULL : take_handle();
    *response = (RlsHttpResponse){.body = g_string_new(NULL)};
    if (!handle)
        return rls_fail(error, "reading from S3 needs libcurl (the package libcurl4): %s",
                        cause ? cause : "it did not start");

    struct curl_slist *headers = NULL;
    for (char *const *line = request->headers; *line; line++)
        headers = curl.slist_append(headers, *line);
    Transfer transfer = {response, request->limit};
    curl.easy_setopt(handle, CURLOPT_URL, request->url);
    curl.easy_setopt(handle, request->head ? CURLOPT_NOBODY : CURLOPT_HTTPGET, 1L);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
    curl.easy_setopt(handle, CURLOPT_HEADERDATA, response);
    if (request->ca_bundle)
        curl.easy_setopt(handle, CURLOPT_CAINFO, request->ca_bundle);
    CURLcode result = curl.easy_perform(handle);
    curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response->status);
    curl.slist_free_all(headers);
    if (result != CURLE_OK) {
        response->fault = result == CURLE_WRITE_ERROR ? "the answer is longer than was asked for"
                                                      : curl.easy_strerror(result);
        response->transient = is_transient(result);
    }
    G_LOCK(idle);
    idle = g_slist_prepend(idle, handle);
    G_UNLOCK(idle);
    return TRUE;
}

void rls_http_response_clear(RlsHttpResponse *self)
{
    if (self->body)
        g_string_free(self->body, TRUE);
    g_free(self->etag);
    g_free(self->range);
    g_free(self->length);
    g_free(self->region);
}
