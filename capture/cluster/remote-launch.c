#include "capture/cluster/remote-launch.h"

#include <stdlib.h>
#include <string.h>

#include "capture/channel/environment.h"
#include "common/message.h"

#define OWN_LIST "mca_base_env_list"

gboolean rls_remote_launch_is_possible(char **command)
{
    for (char **word = command; *word; word++)
        if (g_regex_match_simple("(^|[/\\s])(srun|mpirun|mpiexec)\\b", *word, G_REGEX_RAW, 0))
            return TRUE;
    return g_getenv("SLURM_JOB_ID") || g_getenv("PBS_JOBID") || g_getenv("LSB_JOBID");
}

/* Up to version 4 its mpirun is a link to orterun. MPICH's is one to mpiexec.hydra, and Intel's a script. */
static gboolean is_open_mpi(const char *word)
{
    g_autofree char *found = g_find_program_in_path(word);
    g_autofree char *program = found ? realpath(found, NULL) : NULL;
    if (!program)
        return FALSE;
    g_autofree char *folder = g_path_get_dirname(program),
                    *sibling = g_build_filename(folder, "ompi_info", NULL);
    return g_str_has_suffix(program, "/orterun") ||
           (g_str_has_suffix(program, "/mpirun") && g_file_test(sibling, G_FILE_TEST_EXISTS));
}

static void add_exports(GStrvBuilder *words, char **environment)
{
    for (char **entry = environment; *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if (g_str_has_prefix(name, "RLS_") || g_str_equal(name, "PYTHONPATH") ||
            g_str_equal(name, RLS_ENV_INJECTION))
            g_strv_builder_add_many(words, "-x", name, NULL);
    }
}

/* Unlike other launchers, Open MPI passes on only the variables that -x names, for each program between
 * colons. It refuses -x beside a list of the user's. */
GStrv rls_remote_launch_new_command(char **command, char **environment)
{
    if (!is_open_mpi(command[0]))
        return g_strdupv(command);
    g_autofree char *line = g_strjoinv(" ", command);
    if (strstr(line, OWN_LIST) || g_getenv("OMPI_MCA_" OWN_LIST)) {
        rls_warn("with " OWN_LIST
                 ", ranks on other hosts are not recorded; write 'mpirun ... rls-prof COMMAND'");
        return g_strdupv(command);
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **word = command; *word; word++) {
        g_strv_builder_add(words, *word);
        if (word == command || g_str_equal(*word, ":"))
            add_exports(words, environment);
    }
    return g_strv_builder_end(words);
}
