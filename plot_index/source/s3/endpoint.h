/* Where requests go: to AWS, or to the store that the settings name. */
#pragma once

#include "plot_index/source/s3/profile.h"

typedef struct {
    char *scheme, *host, *base; /* host is NULL for AWS; base is the path that precedes all others */
    char *region;               /* to try first */
    gboolean bucket_in_host;
    char *ca_bundle;
    guint attempts;
} RlsEndpoint;

RlsEndpoint *rls_endpoint_new(const RlsAwsProfile *profile, GError **error);
void rls_endpoint_free(RlsEndpoint *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsEndpoint, rls_endpoint_free)

/* Whether text is safe as a part of a host's name. Regions and buckets must be. */
gboolean rls_endpoint_is_label(const char *text, const char *also_allowed);
/* The host, with any port, and the encoded path of a key; "" stands for the bucket itself. */
void rls_endpoint_locate(const RlsEndpoint *self, const char *bucket, const char *region, const char *key,
                         char **host, char **path);
