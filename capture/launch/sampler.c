#include "capture/launch/sampler.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"

#define PATIENCE_US (3 * G_USEC_PER_SEC) /* a GPU driver may hang */
#define POLL_US 1000

/* Signals meant for the job's group must not reach it. */
static void leave_group(G_GNUC_UNUSED gpointer data)
{
    setpgid(0, 0);
}

/* The sampler inherits our blocked SIGTERM, so it can be stopped cleanly however early. */
pid_t rls_sampler_start(const char *const *words, pid_t job)
{
    if (job < 0)
        return 0;
    g_autofree char *root = g_strdup_printf("--rlscope-root-pid=%d", job);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_add(builder, root);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autoptr(GError) error = NULL;
    GPid pid = 0;
    if (!g_spawn_async(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                       leave_group, NULL, &pid, &error))
        rls_warn("utilisation is not recorded: %s", error->message);
    return pid;
}

static gboolean await_exit(pid_t sampler, gint64 patience_us)
{
    for (gint64 deadline = g_get_monotonic_time() + patience_us; g_get_monotonic_time() < deadline;
         g_usleep(POLL_US))
        if (waitpid(sampler, NULL, WNOHANG) != 0)
            return TRUE;
    return FALSE;
}

void rls_sampler_stop(pid_t sampler)
{
    if (!sampler)
        return;
    kill(sampler, SIGTERM);
    if (await_exit(sampler, PATIENCE_US))
        return;
    kill(sampler, SIGKILL);
    rls_warn("rls-util-sampler did not respond and was killed; its last samples are lost");
}

void rls_sampler_release(pid_t sampler)
{
    if (sampler)
        await_exit(sampler, G_USEC_PER_SEC);
}
