#include "plot_index/source/s3/profile.h"

#include <string.h>

/* "[ profile  'a b' ] # remark" gives "profile a b". */
static char *dup_section_name(const char *line)
{
    g_autofree char *inside = g_strndup(line + 1, strcspn(line + 1, "]"));
    g_auto(GStrv) words = NULL;
    return g_shell_parse_argv(inside, NULL, &words, NULL) ? g_strjoinv(" ", words) : g_steal_pointer(&inside);
}

/* Not GKeyFile, which knows neither nested settings nor ";" and quotes bad lines, secrets too, in its errors.
 */
static gboolean read_section(GHashTable *values, const char *text, const char *section)
{
    g_auto(GStrv) lines = g_strsplit(g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text, "\n", -1);
    g_autofree char *parent = NULL;
    gboolean inside = FALSE, found = FALSE;
    gsize parent_indent = 0;
    for (guint i = 0; lines[i]; i++) {
        gsize indent = strspn(lines[i], " \t");
        char *line = g_strstrip(lines[i]), *value = strpbrk(line, "=:");
        if (*line == '[') {
            g_autofree char *name = dup_section_name(line);
            found |= inside = g_str_equal(name, section);
            g_clear_pointer(&parent, g_free);
        } else if (inside && value && *line != '#' && *line != ';') {
            *value++ = '\0';
            g_autofree char *key = g_ascii_strdown(g_strchomp(line), -1);
            if (indent <= parent_indent)
                g_clear_pointer(&parent, g_free);
            if (*g_strchug(value)) {
                g_hash_table_insert(values, parent ? g_strconcat(parent, ".", key, NULL) : g_strdup(key),
                                    g_strdup(value));
            } else if (!parent) {
                parent = g_steal_pointer(&key);
                parent_indent = indent;
            }
        }
    }
    return found;
}

/* A file that is not there is empty. */
static char *load_file(const char *variable, const char *name, GError **error)
{
    const char *given = rls_aws_profile_get(NULL, variable, NULL);
    g_autofree char *path = !given ? g_build_filename(g_get_home_dir(), ".aws", name, NULL)
                            : g_str_has_prefix(given, "~/")
                                ? g_build_filename(g_get_home_dir(), given + 1, NULL)
                                : g_strdup(given);
    char *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_strdup("");
    return g_file_get_contents(path, &text, NULL, error) ? text : NULL;
}

RlsAwsProfile *rls_aws_profile_load(GError **error)
{
    g_autofree char *config = load_file("AWS_CONFIG_FILE", "config", error);
    g_autofree char *credentials =
        config ? load_file("AWS_SHARED_CREDENTIALS_FILE", "credentials", error) : NULL;
    if (!credentials)
        return NULL;
    const char *name = rls_aws_profile_get(NULL, "AWS_PROFILE", NULL);
    name = name ? name : rls_aws_profile_get(NULL, "AWS_DEFAULT_PROFILE", NULL);
    g_autoptr(RlsAwsProfile) self = g_new(RlsAwsProfile, 1);
    *self = (RlsAwsProfile){g_strdup(name ? name : "default"),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};

    gboolean found = g_str_equal(self->name, "default");
    if (found)
        read_section(self->values, config, "default");
    g_autofree char *section = g_strconcat("profile ", self->name, NULL);
    found |= read_section(self->values, config, section);
    found |= read_section(self->values, credentials, self->name);
    if (!found) {
        rls_fail(error,
                 "the AWS profile '%s' is in neither the config nor the credentials file; check AWS_PROFILE",
                 self->name);
        return NULL;
    }
    const char *services = rls_aws_profile_get(self, NULL, "services");
    if (services) {
        g_autofree char *other = g_strconcat("services ", services, NULL);
        read_section(self->values, config, other);
    }
    return g_steal_pointer(&self);
}

void rls_aws_profile_free(RlsAwsProfile *self)
{
    g_hash_table_unref(self->values);
    g_free(self->name);
    g_free(self);
}

const char *rls_aws_profile_get(const RlsAwsProfile *self, const char *variable, const char *key)
{
    const char *value = variable ? g_getenv(variable) : NULL;
    return value && *value ? value : key ? g_hash_table_lookup(self->values, key) : NULL;
}
