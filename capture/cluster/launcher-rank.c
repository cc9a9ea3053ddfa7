#include "capture/cluster/launcher-rank.h"

#include "capture/channel/launchers.h"

#define MAX_TASKS (1 << 20)

gboolean rls_is_rendezvous_option(const char *word)
{
    return g_regex_match_simple(
        "^--(node[-_]rank|rdzv[-_](id|endpoint)|master[-_](addr|port)|local[-_]addr)(=|$)", word, G_REGEX_RAW,
        0);
}

/* words follow "torchrun". It spells options with - or _, and takes their defaults from PET_<NAME>. */
static const char *get_option(char **words, const char *name)
{
    g_autofree char *upper = g_ascii_strup(name, -1), *variable = g_strconcat("PET_", upper, NULL);
    for (char **word = words; *word && !g_str_has_suffix(*word, ".py"); word++) {
        if (!g_str_has_prefix(*word, "--"))
            continue;
        const char *end = strchrnul(*word, '=');
        g_autofree char *given = g_strndup(*word + 2, end - *word - 2);
        if (g_str_equal(g_strdelimit(given, "-", '_'), name))
            return *end ? end + 1 : word[1];
    }
    return g_getenv(variable);
}

static void add_to_key(GString *key, const char *text)
{
    g_string_append_printf(key, "%s\n", text ? text : "");
}

static void fill_from_launcher(RlsLauncherRank *self, const RlsLauncher *launcher, GString *key)
{
    self->min_size = self->max_size;
    self->is_unique = launcher->tells_launches && g_getenv(launcher->job[0]);
    for (const char *const *variable = launcher->job; *variable; variable++)
        add_to_key(key, g_getenv(*variable));
}

static gboolean fill_from_torchrun(RlsLauncherRank *self, char **command, gboolean has_output, GString *key)
{
    char **words = command;
    while (*words && !rls_is_torchrun(*words))
        words++;
    const char *nodes = *words ? get_option(words, "nnodes") : NULL;
    if (!nodes || !*nodes)
        return FALSE;
    g_auto(GStrv) range = g_strsplit(nodes, ":", 2);
    int number = rls_parse_count(get_option(words, "node_rank"));
    *self = (RlsLauncherRank){MAX(number, 0), rls_parse_count(range[0]),
                              rls_parse_count(range[range[1] ? 1 : 0]), .is_per_host = TRUE};
    /* A folder names the job well enough, and hosts may call their master by different names. */
    static const char *const options[] = {"rdzv_id", "rdzv_endpoint", "master_addr", "master_port"};
    for (gsize i = 0; i < G_N_ELEMENTS(options) && !has_output; i++)
        add_to_key(key, get_option(words, options[i]));
    return self->max_size > 1 && self->min_size > 0;
}

gboolean rls_launcher_rank_find(RlsLauncherRank *self, char **command, gboolean has_output)
{
    g_autoptr(GString) key = g_string_new(NULL);
    RlsLauncherRank task = {0};
    const RlsLauncher *launcher = rls_launcher_find(&task.number, &task.max_size);
    /* Around torchrun, RANK and WORLD_SIZE are a scheduler's, and may count either hosts or processes. */
    gboolean found = (!launcher || g_str_equal(launcher->rank, "RANK")) &&
                     fill_from_torchrun(self, command, has_output, key);
    if (!found && launcher) {
        *self = task;
        fill_from_launcher(self, launcher, key);
        found = TRUE;
    }
    if (!found || self->max_size > MAX_TASKS)
        return FALSE;
    g_string_append_printf(key, "%d\n", self->max_size);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, (gssize)key->len);
    g_strlcpy(self->key, hash, sizeof self->key);
    return TRUE;
}
