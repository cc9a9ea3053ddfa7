#include "plot_index/source/s3/credentials.h"

#include <jansson.h>

#include "plot_index/source/s3/profile.h"

enum {
    RENEW_EARLY_SECONDS = 300,
    REMEMBER_FAILURE_SECONDS = 10
};

#define EXPORT_ADVICE "run 'eval \"$(aws configure export-credentials --format env)\"' first"

static struct {
    GMutex lock;
    RlsCredentials *current;
    GError *failure;
    gint64 failed_at;
} shared;

static gint64 now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static void clear(gpointer data)
{
    RlsCredentials *self = data;
    g_free(self->key_id);
    g_free(self->secret);
    g_free(self->token);
    g_free(self->origin);
}

void rls_credentials_unref(RlsCredentials *self)
{
    g_atomic_rc_box_release_full(self, clear);
}

static gboolean fits_header(const char *text)
{
    while (text && g_ascii_isgraph(*text))
        text++;
    return !text || !*text;
}

static gboolean set_keys(RlsCredentials *self, const char *key_id, const char *secret, const char *token,
                         GError **error)
{
    if (!key_id || !secret)
        return rls_fail(error, "%s lack the %s", self->origin,
                        key_id ? "secret access key" : "access key id");
    self->key_id = g_strstrip(g_strdup(key_id));
    self->secret = g_strstrip(g_strdup(secret));
    self->token = token && *token ? g_strstrip(g_strdup(token)) : NULL;
    return (fits_header(self->key_id) && fits_header(self->token)) ||
           rls_fail(error, "%s hold a space or another character that no key has", self->origin);
}

static const char *get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Its command line and both its outputs may hold secrets, so none of them is shown. */
static gboolean run_process(RlsCredentials *self, const char *profile, const char *command, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autofree char *output = NULL;
    int status = 0;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_CHILD_INHERITS_STDIN;
    gboolean started = g_shell_parse_argv(command, NULL, &words, NULL) &&
                       g_spawn_sync(NULL, words, NULL, flags, NULL, NULL, &output, NULL, &status, NULL);
    json_auto_t *answer = started ? json_loads(output, 0, NULL) : NULL;
    const char *expiration = get_text(answer, "Expiration");
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) end = expiration ? g_date_time_new_from_iso8601(expiration, utc) : NULL;
    gint64 left = end ? g_date_time_to_unix(end) - now() : 0;
    const char *cause = !started      ? "could not be started"
                        : status != 0 ? "failed"
                        : json_integer_value(json_object_get(answer, "Version")) != 1
                            ? "did not print JSON with \"Version\": 1"
                        : expiration && !end ? "gave an Expiration that is no ISO 8601 time"
                        : end && left <= 0   ? "gave keys that have expired"
                                             : NULL;
    if (cause)
        return rls_fail(error, "the credential_process of profile '%s' %s; run it yourself to see why",
                        profile, cause);
    if (end)
        self->renew_at = now() + MAX(left - RENEW_EARLY_SECONDS, left / 2);
    self->origin = g_strdup_printf("the keys from the credential_process of profile '%s'", profile);
    return set_keys(self, get_text(answer, "AccessKeyId"), get_text(answer, "SecretAccessKey"),
                    get_text(answer, "SessionToken"), error);
}

static gboolean take_from_profile(RlsCredentials *self, GError **error)
{
    static const char *const unsupported[] = {"role_arn", "sso_session", "sso_start_url"};
    g_autoptr(RlsAwsProfile) profile = rls_aws_profile_load(error);
    if (!profile)
        return FALSE;
    const char *key_id = rls_aws_profile_get(profile, NULL, "aws_access_key_id"),
               *secret = rls_aws_profile_get(profile, NULL, "aws_secret_access_key"),
               *command = rls_aws_profile_get(profile, NULL, "credential_process");
    for (guint i = 0; i < G_N_ELEMENTS(unsupported) && !command; i++)
        if (rls_aws_profile_get(profile, NULL, unsupported[i]))
            return rls_fail(error, "the AWS profile '%s' uses %s, which rls does not; " EXPORT_ADVICE,
                            profile->name, unsupported[i]);
    if (key_id || secret) {
        self->origin = g_strdup_printf("the keys of profile '%s'", profile->name);
        return set_keys(self, key_id, secret, rls_aws_profile_get(profile, NULL, "aws_session_token"), error);
    }
    if (command)
        return run_process(self, profile->name, command, error);
    self->origin =
        g_strdup("no keys (none are in AWS_ACCESS_KEY_ID or the AWS profile, and rls does not ask "
                 "instance metadata, a container or a web identity; for those, " EXPORT_ADVICE ")");
    return TRUE;
}

static gboolean look_up(RlsCredentials *self, GError **error)
{
    const char *anonymous = rls_aws_profile_get(NULL, "RLS_S3_ANONYMOUS", NULL),
               *key_id = rls_aws_profile_get(NULL, "AWS_ACCESS_KEY_ID", NULL),
               *secret = rls_aws_profile_get(NULL, "AWS_SECRET_ACCESS_KEY", NULL);
    if (anonymous && !g_str_equal(anonymous, "0")) {
        self->origin = g_strdup("no keys (RLS_S3_ANONYMOUS is set)");
        return TRUE;
    }
    if (!key_id && !secret)
        return take_from_profile(self, error);
    self->origin = g_strdup("the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    return set_keys(self, key_id, secret, rls_aws_profile_get(NULL, "AWS_SESSION_TOKEN", NULL), error);
}

RlsCredentials *rls_credentials_acquire(GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&shared.lock);
    if (shared.current && now() >= shared.current->renew_at)
        g_clear_pointer(&shared.current, rls_credentials_unref);
    /* A process that fails is not run again for each of ten thousand objects. */
    if (shared.failure && now() >= shared.failed_at + REMEMBER_FAILURE_SECONDS)
        g_clear_error(&shared.failure);
    if (!shared.current && !shared.failure) {
        g_autoptr(RlsCredentials) fresh = g_atomic_rc_box_new0(RlsCredentials);
        fresh->renew_at = G_MAXINT64;
        if (look_up(fresh, &shared.failure))
            shared.current = g_steal_pointer(&fresh);
        else
            shared.failed_at = now();
    }
    if (shared.current)
        return g_atomic_rc_box_acquire(shared.current);
    g_propagate_error(error, g_error_copy(shared.failure));
    return NULL;
}

void rls_credentials_expire(RlsCredentials *self)
{
    g_mutex_lock(&shared.lock);
    self->renew_at = 0;
    g_mutex_unlock(&shared.lock);
}
