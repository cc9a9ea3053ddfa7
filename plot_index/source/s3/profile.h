/* The settings that AWS's own tools share: environment variables, and a profile of ~/.aws/config and
 * ~/.aws/credentials. */
#pragma once

#include "common/message.h"

typedef struct {
    char *name;
    GHashTable *values; /* a nested setting is known as "s3.addressing_style" */
} RlsAwsProfile;

/* Reads the files. A profile that the environment names must exist. */
RlsAwsProfile *rls_aws_profile_load(GError **error);
void rls_aws_profile_free(RlsAwsProfile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsAwsProfile, rls_aws_profile_free)

/* The variable, else the profile's key; either may be NULL. NULL if neither is set to something. */
const char *rls_aws_profile_get(const RlsAwsProfile *self, const char *variable, const char *key);
