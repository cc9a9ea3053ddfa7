/* AWS's settings files, and the answers of a store. This file stands in for s3/http.c, so nothing is sent.
 * Requests take their keys from the environment, so no credential_process of an input is run. */
#include "plot_index/source/s3/cache.h"
#include "plot_index/source/s3/endpoint.h"
#include "plot_index/source/s3/http.h"
#include "plot_index/source/source.h"
#include "plot_index/source/walk.h"
#include "tests/fuzz/fuzz.h"

/* Each file is an answer. Its name is "STATUS|ETAG|RANGE|LENGTH|REGION|FAULT". */
static const GPtrArray *answers;
static gint answered;

gboolean rls_http_send(const RlsHttpRequest *request, RlsHttpResponse *response, GError **error)
{
    guint at = g_atomic_int_add(&answered, 1);
    *response = (RlsHttpResponse){.body = g_string_new(NULL)};
    g_assert_true(g_str_has_prefix(request->url, "http://store.invalid/"));
    if (!answers || at >= answers->len)
        return rls_fail(error, "the input holds no more answers");
    const FuzzFile *answer = answers->pdata[at];
    g_auto(GStrv) words = g_strsplit(answer->name, "|", -1);
    char **headers[] = {&response->etag, &response->range, &response->length, &response->region};
    guint count = g_strv_length(words);
    for (guint i = 0; i < G_N_ELEMENTS(headers) && i + 1 < count; i++)
        *headers[i] = *words[i + 1] ? g_strdup(words[i + 1]) : NULL;
    response->status = g_ascii_strtoll(answer->name, NULL, 10) % 1000;
    response->transient = response->status == 0 || count > G_N_ELEMENTS(headers) + 1;
    response->fault = response->transient ? "the connection broke" : NULL;
    g_string_append_len(response->body, answer->content->str,
                        (gssize)MIN(answer->content->len, request->limit));
    return TRUE;
}

void rls_http_response_clear(RlsHttpResponse *self)
{
    if (self->body)
        g_string_free(self->body, TRUE);
    char *headers[] = {self->etag, self->range, self->length, self->region};
    for (guint i = 0; i < G_N_ELEMENTS(headers); i++)
        g_free(headers[i]);
}

static void take_file(const char *path, G_GNUC_UNUSED const char *stamp, G_GNUC_UNUSED gpointer data)
{
    g_assert_true(g_str_has_prefix(path, "s3://bucket/job"));
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = rls_source_load(path, 1 << 20, &error);
    g_assert_true(bytes || g_str_has_prefix(error->message, path));
}

static void take_fault(const char *path, const GError *error, G_GNUC_UNUSED gpointer data)
{
    g_assert_true(g_str_has_prefix(error->message, path));
}

static void read_profile(const FuzzInput *input)
{
    g_setenv("AWS_PROFILE", input->size % 2 ? "lab" : "", TRUE);
    g_autoptr(RlsAwsProfile) profile = rls_aws_profile_load(NULL);
    g_autoptr(RlsEndpoint) endpoint = profile ? rls_endpoint_new(profile, NULL) : NULL;
    g_autofree char *host = NULL, *path = NULL;
    if (endpoint)
        rls_endpoint_locate(endpoint, "bucket", endpoint->region, "a key", &host, &path);
}

/* The first request settles the endpoint and the keys for good, and no file is there yet. */
static void settle_requests(const char *folder)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "AWS_"))
            g_unsetenv(*name);
    g_autofree char *config = g_build_filename(folder, "config", NULL);
    g_autofree char *credentials = g_build_filename(folder, "credentials", NULL);
    g_setenv("AWS_CONFIG_FILE", config, TRUE);
    g_setenv("AWS_SHARED_CREDENTIALS_FILE", credentials, TRUE);
    g_setenv("AWS_ACCESS_KEY_ID", "invented", TRUE);
    g_setenv("AWS_SECRET_ACCESS_KEY", "invented", TRUE);
    g_setenv("AWS_ENDPOINT_URL", "http://store.invalid", TRUE);
    g_setenv("AWS_MAX_ATTEMPTS", "1", TRUE);
    rls_walk("s3://bucket/job", &(RlsWalkHandler){take_file, take_fault});
    g_unsetenv("AWS_ENDPOINT_URL");
    g_unsetenv("AWS_MAX_ATTEMPTS");
}

void fuzz_s3(const FuzzInput *input)
{
    if (answered == 0)
        settle_requests(input->folder);
    if (fuzz_get_text(input, "config")) {
        read_profile(input);
        return;
    }
    answers = input->files;
    answered = 0;
    rls_s3_cache_begin();
    rls_walk("s3://bucket/job", &(RlsWalkHandler){take_file, take_fault});
    rls_s3_cache_end();
    answers = NULL;
}
