#include "plot_index/source/s3/request.h"

#include <string.h>

#include "plot_index/source/s3/credentials.h"
#include "plot_index/source/s3/endpoint.h"
#include "plot_index/source/s3/signature.h"

enum {
    FIRST_PAUSE_US = 100 * 1000,
    LONGEST_PAUSE_US = 20 * G_USEC_PER_SEC,
    MAX_REDIRECTS = 3,
    /* After so many requests in a row have used up their attempts, the store is taken to be down: each gets
     * one, until one succeeds. */
    MAX_EXHAUSTED = 8,
    PAGE_LIMIT = 32 << 20,
    ERROR_LIMIT = 64 << 10,
    MAX_CODE_LENGTH = 64
};

static struct {
    GMutex lock;
    RlsEndpoint *endpoint;
    GHashTable *regions; /* by bucket, where not the endpoint's */
    gint exhausted;
} shared;

/* The state of one request across its attempts. */
typedef struct {
    RlsS3Request *request;
    const RlsEndpoint *endpoint;
    const char *bucket;
    char *region;
    guint redirects;
    gboolean renewed;
} Call;

const char *rls_s3_get_key(const char *path)
{
    const char *slash = strchrnul(path + strlen(RLS_S3_SCHEME), '/');
    return slash + (*slash == '/');
}

static gboolean start(Call *self, GError **error)
{
    if (!rls_endpoint_is_label(self->bucket, G_CSET_A_2_Z "._")) {
        rls_fail(error, "'%s' is no bucket's name; write s3://BUCKET/PREFIX", self->bucket);
        return FALSE;
    }
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&shared.lock);
    if (!shared.endpoint) {
        g_autoptr(RlsAwsProfile) profile = rls_aws_profile_load(error);
        if (!profile || !(shared.endpoint = rls_endpoint_new(profile, error)))
            return FALSE;
        shared.regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    }
    const char *known = g_hash_table_lookup(shared.regions, self->bucket);
    self->endpoint = shared.endpoint;
    self->region = g_strdup(known ? known : shared.endpoint->region);
    return TRUE;
}

/* A word from an error document. Its other parts are never shown: they may repeat the request, token and all.
 */
static char *dup_word(const RlsHttpResponse *response, const char *tag)
{
    const char *start = strstr(response->body->str, tag);
    start = start ? start + strlen(tag) : "";
    gsize size = strspn(start, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-.");
    return g_strndup(start, size <= MAX_CODE_LENGTH && start[size] == '<' ? size : 0);
}

/* Only the region is taken from a redirect, so keys never go to a host that an answer names. */
static gboolean follow_region(Call *self, const RlsHttpResponse *response)
{
    g_autofree char *region = response->region ? g_strdup(response->region) : dup_word(response, "<Region>");
    if (!rls_endpoint_is_label(region, "") || g_str_equal(region, self->region) ||
        self->redirects++ == MAX_REDIRECTS)
        return FALSE;
    g_free(self->region);
    self->region = g_steal_pointer(&region);
    g_mutex_lock(&shared.lock);
    g_hash_table_insert(shared.regions, g_strdup(self->bucket), g_strdup(self->region));
    g_mutex_unlock(&shared.lock);
    return TRUE;
}

static gboolean is_transient(long status, const char *code)
{
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504) ||
           g_str_equal(code, "SlowDown") || g_str_equal(code, "RequestTimeout");
}

static gboolean is_expiry(const char *code)
{
    return g_str_equal(code, "ExpiredToken") || g_str_equal(code, "TokenRefreshRequired");
}

static void explain(const Call *self, const char *host, const RlsCredentials *keys, long status,
                    const char *code, GError **error)
{
    if (g_str_equal(code, "NoSuchBucket") || (status == 404 && self->request->query))
        rls_fail(error, "there is no bucket '%s' at %s; check its name and AWS_ENDPOINT_URL", self->bucket,
                 host);
    else if (status == 404)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "there is no such object");
    else if (status == 412)
        rls_fail(error, RLS_S3_REPLACED);
    else if (is_expiry(code))
        rls_fail(error, "%s have expired; renew them", keys->origin);
    else if (g_str_equal(code, "InvalidAccessKeyId") || g_str_equal(code, "SignatureDoesNotMatch") ||
             g_str_equal(code, "InvalidToken") || g_str_equal(code, "InvalidTokenId"))
        rls_fail(error, "%s does not accept %s (%s); check them", host, keys->origin, code);
    else if (g_str_equal(code, "RequestTimeTooSkewed"))
        rls_fail(error, "this machine's clock is too far from that of %s; set it right", host);
    else if (g_str_equal(code, "InvalidObjectState"))
        rls_fail(error, "is archived; restore it first");
    else if (status == 401 || status == 403)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_ACCES,
                    "access denied: it takes the permission %s, and rls asked with %s",
                    self->request->query ? "s3:ListBucket" : "s3:GetObject", keys->origin);
    else if (status >= 300 && status < 400)
        rls_fail(error,
                 "%s redirects elsewhere (HTTP %ld); set AWS_REGION or AWS_ENDPOINT_URL to the bucket's own",
                 host, status);
    else
        rls_fail(error, "%s answered HTTP %ld%s%s", host, status, *code ? " " : "", code);
}

RlsS3Verdict rls_s3_judge_fault(const RlsHttpResponse *response, GError **error)
{
    rls_fail(error, "the transfer failed: %s", response->fault);
    return response->transient ? RLS_S3_RETRY : RLS_S3_FAILED;
}

static GPtrArray *make_headers(const Call *self, const char *host, const char *path,
                               const RlsCredentials *keys)
{
    const RlsS3Request *request = self->request;
    GPtrArray *headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(headers, g_strconcat("host:", host, NULL));
    if (request->length > 0)
        g_ptr_array_add(headers, g_strdup_printf("range:bytes=%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT,
                                                 request->offset, request->offset + request->length - 1));
    if (request->etag)
        g_ptr_array_add(headers, g_strconcat("if-match:", request->etag, NULL));
    if (keys->key_id)
        rls_signature_add(&(RlsSigning){request->head ? "HEAD" : "GET", path,
                                        request->query ? request->query : "", self->region,
                                        g_get_real_time() / G_USEC_PER_SEC, keys->key_id, keys->secret,
                                        keys->token},
                          headers);
    g_ptr_array_add(headers, NULL);
    return headers;
}

static RlsS3Verdict attempt(Call *self, GError **error)
{
    RlsS3Request *request = self->request;
    g_autoptr(RlsCredentials) keys = rls_credentials_acquire(error);
    if (!keys)
        return RLS_S3_FAILED;
    g_autofree char *host = NULL, *path = NULL;
    rls_endpoint_locate(self->endpoint, self->bucket, self->region,
                        request->query ? "" : rls_s3_get_key(request->path), &host, &path);
    g_autofree char *url = g_strconcat(self->endpoint->scheme, "://", host, path, request->query ? "?" : NULL,
                                       request->query, NULL);
    g_autoptr(GPtrArray) headers = make_headers(self, host, path, keys);
    RlsHttpRequest http = {url, (char **)headers->pdata, request->head,
                           request->query ? PAGE_LIMIT : MAX(request->length, ERROR_LIMIT),
                           self->endpoint->ca_bundle};
    g_auto(RlsHttpResponse) response = {0};
    if (!rls_http_send(&http, &response, error))
        return RLS_S3_FAILED;

    long status = response.status;
    if (status == 200 || status == 206 || status == 416)
        return request->judge(request, &response, error);
    if (status == 0) {
        rls_fail(error, "no answer from %s: %s", host, response.fault);
        return response.transient ? RLS_S3_RETRY : RLS_S3_FAILED;
    }
    g_autofree char *code = dup_word(&response, "<Code>");
    if (follow_region(self, &response))
        return RLS_S3_RESUME;
    if (is_expiry(code) && !self->renewed) {
        self->renewed = TRUE;
        rls_credentials_expire(keys);
        return RLS_S3_RESUME;
    }
    explain(self, host, keys, status, code, error);
    return is_transient(status, code) ? RLS_S3_RETRY : RLS_S3_FAILED;
}

static gboolean send_with_retries(Call *self, GError **error)
{
    for (guint failures = 0, pause = FIRST_PAUSE_US;;) {
        g_autoptr(GError) cause = NULL;
        RlsS3Verdict verdict = attempt(self, &cause);
        if (verdict == RLS_S3_DONE) {
            g_atomic_int_set(&shared.exhausted, 0);
            return TRUE;
        }
        if (verdict == RLS_S3_FAILED) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        if (verdict == RLS_S3_RESUME)
            continue;
        if (++failures >= self->endpoint->attempts || g_atomic_int_get(&shared.exhausted) >= MAX_EXHAUSTED) {
            g_atomic_int_inc(&shared.exhausted);
            return rls_fail(error, "%s; gave up after %u attempt%s", cause->message, failures,
                            failures > 1 ? "s" : "");
        }
        g_usleep(g_random_int_range((gint32)pause / 2, (gint32)pause));
        pause = MIN(2 * pause, LONGEST_PAUSE_US);
    }
}

gboolean rls_s3_send(RlsS3Request *request, GError **error)
{
    const char *name = request->path + strlen(RLS_S3_SCHEME);
    g_autofree char *bucket = g_strndup(name, strcspn(name, "/"));
    Call self = {request, .bucket = bucket};
    gboolean done = start(&self, error) && send_with_retries(&self, error);
    g_free(self.region);
    if (!done)
        g_prefix_error(error, "%s: ", request->path);
    return done;
}
