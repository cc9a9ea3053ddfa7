#include "plot_index/source/s3/endpoint.h"

#include <string.h>

enum {
    DEFAULT_ATTEMPTS = 7,
    MAX_ATTEMPTS = 100
};

gboolean rls_endpoint_is_label(const char *text, const char *also_allowed)
{
    const char *p = text;
    while (*p && (g_ascii_islower(*p) || g_ascii_isdigit(*p) || *p == '-' || strchr(also_allowed, *p)))
        p++;
    return !*p && g_ascii_isalnum(*text);
}

/* The text may hold a password, so errors do not repeat it. */
static gboolean parse_url(RlsEndpoint *self, const char *url, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "", *host = uri ? g_uri_get_host(uri) : NULL;
    if ((!g_str_equal(scheme, "http") && !g_str_equal(scheme, "https")) || !host || !*host ||
        g_uri_get_userinfo(uri) || g_uri_get_query(uri))
        return rls_fail(error,
                        "the endpoint (AWS_ENDPOINT_URL, or endpoint_url in the profile) must look like "
                        "https://HOST[:PORT], without a user name or password");
    int port = g_uri_get_port(uri);
    GString *authority = g_string_new(NULL);
    g_string_printf(authority, strchr(host, ':') ? "[%s]" : "%s", host);
    if (port >= 0 && port != (g_str_equal(scheme, "http") ? 80 : 443))
        g_string_append_printf(authority, ":%d", port);
    const char *path = g_uri_get_path(uri);
    self->scheme = g_strdup(scheme);
    self->host = g_string_free(authority, FALSE);
    self->base = g_strndup(path, strlen(path) - g_str_has_suffix(path, "/"));
    return TRUE;
}

RlsEndpoint *rls_endpoint_new(const RlsAwsProfile *profile, GError **error)
{
    g_autoptr(RlsEndpoint) self = g_new0(RlsEndpoint, 1);
    const char *url = rls_aws_profile_get(profile, "AWS_ENDPOINT_URL_S3", NULL);
    url = url ? url : rls_aws_profile_get(profile, "AWS_ENDPOINT_URL", "s3.endpoint_url");
    url = url ? url : rls_aws_profile_get(profile, NULL, "endpoint_url");
    if (url && !parse_url(self, url, error))
        return NULL;
    if (!url) {
        self->scheme = g_strdup("https");
        self->base = g_strdup("");
    }
    const char *region = rls_aws_profile_get(profile, "AWS_REGION", NULL);
    region = region ? region : rls_aws_profile_get(profile, "AWS_DEFAULT_REGION", "region");
    self->region = g_strdup(region ? region : "us-east-1");
    if (!rls_endpoint_is_label(self->region, url ? G_CSET_A_2_Z "_" : "")) {
        rls_fail(error, "'%s' is no AWS region; one looks like us-east-1", self->region);
        return NULL;
    }
    const char *attempts = rls_aws_profile_get(profile, "AWS_MAX_ATTEMPTS", "max_attempts");
    guint64 count = DEFAULT_ATTEMPTS;
    if (attempts && !g_ascii_string_to_unsigned(attempts, 10, 1, MAX_ATTEMPTS, &count, NULL)) {
        rls_fail(error, "AWS_MAX_ATTEMPTS (or max_attempts in the profile) needs a number from 1 to %d",
                 MAX_ATTEMPTS);
        return NULL;
    }
    self->attempts = count;
    const char *style = rls_aws_profile_get(profile, NULL, "s3.addressing_style");
    self->bucket_in_host = url ? g_strcmp0(style, "virtual") == 0 : g_strcmp0(style, "path") != 0;
    self->ca_bundle = g_strdup(rls_aws_profile_get(profile, "AWS_CA_BUNDLE", "ca_bundle"));
    return g_steal_pointer(&self);
}

void rls_endpoint_free(RlsEndpoint *self)
{
    g_free(self->scheme);
    g_free(self->host);
    g_free(self->base);
    g_free(self->region);
    g_free(self->ca_bundle);
    g_free(self);
}

void rls_endpoint_locate(const RlsEndpoint *self, const char *bucket, const char *region, const char *key,
                         char **host, char **path)
{
    g_autofree char *server = self->host ? g_strdup(self->host)
                                         : g_strconcat("s3.", region, ".amazonaws.com",
                                                       g_str_has_prefix(region, "cn-") ? ".cn" : "", NULL);
    g_autofree char *encoded = g_uri_escape_string(key, "/", FALSE);
    /* A name with a dot would not match the server's certificate. */
    if (self->bucket_in_host && rls_endpoint_is_label(bucket, "")) {
        *host = g_strconcat(bucket, ".", server, NULL);
        *path = g_strconcat(self->base, "/", encoded, NULL);
    } else {
        *host = g_steal_pointer(&server);
        *path = g_strconcat(self->base, "/", bucket, *key ? "/" : "", encoded, NULL);
    }
}
