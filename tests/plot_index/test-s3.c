/* Signatures and addresses. Nothing here opens a connection. */
#include "plot_index/source/s3/endpoint.h"
#include "plot_index/source/s3/signature.h"

/* The worked examples of "Signature Calculations for the Authorization Header" in the S3 API reference. */
static void test_signatures(void)
{
    static const struct {
        const char *path, *query, *range, *signature;
    } cases[] = {
        {"/test.txt", "", "range:bytes=0-9",
         "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"},
        {"/", "lifecycle=", NULL, "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"},
        {"/", "max-keys=2&prefix=J", NULL,
         "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
        if (cases[i].range)
            g_ptr_array_add(headers, g_strdup(cases[i].range));
        g_ptr_array_add(headers, g_strdup("host:examplebucket.s3.amazonaws.com"));
        rls_signature_add(&(RlsSigning){"GET", cases[i].path, cases[i].query, "us-east-1", 1369353600,
                                        "AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"},
                          headers);
        g_autofree char *expected =
            g_strdup_printf("authorization:AWS4-HMAC-SHA256 "
                            "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request,"
                            "SignedHeaders=host;%sx-amz-content-sha256;x-amz-date,Signature=%s",
                            cases[i].range ? "range;" : "", cases[i].signature);
        g_assert_cmpstr(headers->pdata[headers->len - 1], ==, expected);
    }
}

static void test_addresses(void)
{
    static const struct {
        const char *url, *style, *region, *bucket, *key, *expected;
    } cases[] = {
        {NULL, NULL, NULL, "b", "a b+c/../é", "https://b.s3.us-east-1.amazonaws.com/a%20b%2Bc/../%C3%A9"},
        {NULL, NULL, "eu-west-1", "b", "", "https://b.s3.eu-west-1.amazonaws.com/"},
        {NULL, NULL, "cn-north-1", "b.c", "k", "https://s3.cn-north-1.amazonaws.com.cn/b.c/k"},
        {NULL, "path", NULL, "b", "", "https://s3.us-east-1.amazonaws.com/b"},
        {"https://store.example:443/s3/", NULL, NULL, "b", "k", "https://store.example/s3/b/k"},
        {"http://store.example:81", "virtual", NULL, "b", "k", "http://b.store.example:81/k"},
        {"http://[::1]:9000", NULL, NULL, "b", "k", "http://[::1]:9000/b/k"},
        {"store.example:9000"},
        {"file:///tmp"},
        {NULL, NULL, "example.org/"},
    };
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(values, "endpoint_url", (gpointer)cases[i].url);
        g_hash_table_insert(values, "s3.addressing_style", (gpointer)cases[i].style);
        g_hash_table_insert(values, "region", (gpointer)cases[i].region);
        g_autoptr(RlsEndpoint) endpoint = rls_endpoint_new(&(RlsAwsProfile){"default", values}, NULL);
        g_autofree char *host = NULL, *path = NULL, *url = NULL;
        if (endpoint) {
            rls_endpoint_locate(endpoint, cases[i].bucket, endpoint->region, cases[i].key, &host, &path);
            url = g_strconcat(endpoint->scheme, "://", host, path, NULL);
        }
        g_assert_cmpstr(url, ==, cases[i].expected);
    }
}

int main(int argc, char **argv)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "AWS_"))
            g_unsetenv(*name);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/s3/signatures", test_signatures);
    g_test_add_func("/s3/addresses", test_addresses);
    return g_test_run();
}
