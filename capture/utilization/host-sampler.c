#include "capture/utilization/host-sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "capture/cluster/host-clocks.h"
#include "capture/recorder/clock.h"
#include "capture/recorder/environment.h"

#define LOCK_NAME "sampler"
#define LONGEST_PAUSE_MS 500

struct RlsShare {
    char *own;
    int lock;
    gint64 shift_ns;
    GHashTable *known; /* pids */
    GArray *roots;     /* pid_t */
};

RlsShare *rls_share_claim(const char *folder)
{
    g_autofree char *own = rls_host_dup_folder(folder), *path = g_build_filename(own, LOCK_NAME, NULL);
    int lock = rls_shared_dir_claim(own, LOCK_NAME);
    gboolean is_first = lock >= 0;
    lock = is_first ? lock : open(path, O_WRONLY | O_CLOEXEC);
    if (lock < 0)
        return NULL;
    /* Only this host takes the lock, so a local one will do. It lets a later step of the job have a sampler
     * again; without locks, only the first does. */
    if (flock(lock, LOCK_EX | LOCK_NB) != 0 && (errno == EWOULDBLOCK || !is_first)) {
        close(lock);
        return NULL;
    }
    RlsShare *self = g_new(RlsShare, 1);
    *self = (RlsShare){g_steal_pointer(&own), lock, rls_host_clocks_align(folder),
                       g_hash_table_new(NULL, NULL), g_array_new(FALSE, FALSE, sizeof(pid_t))};
    return self;
}

void rls_share_free(RlsShare *self)
{
    close(self->lock);
    g_array_unref(self->roots);
    g_hash_table_unref(self->known);
    g_free(self->own);
    g_free(self);
}

gint64 rls_share_get_shift(const RlsShare *self)
{
    return self->shift_ns;
}

void rls_share_admit(RlsShare *self, RlsTree *tree, RlsLimits *limits)
{
    g_autoptr(GHashTable) listed = rls_shared_dir_list_numbers(self->own, "");
    guint before = self->roots->len;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, listed);
    for (gpointer key = NULL; g_hash_table_iter_next(&iter, &key, NULL);) {
        pid_t pid = GPOINTER_TO_INT(key);
        if (g_hash_table_add(self->known, key) && rls_tree_add_root(tree, pid))
            g_array_prepend_val(self->roots, pid);
    }
    if (self->roots->len > before)
        limits->cores =
            MAX(limits->cores, rls_limits_read((pid_t *)self->roots->data, self->roots->len).cores);
}

/* 0 if the variable is not set. */
static gint64 count_down(const RlsShare *self, const char *variable)
{
    const char *text = g_getenv(variable);
    return text ? g_ascii_strtoll(text, NULL, 10) - self->shift_ns - rls_clock_read(CLOCK_REALTIME) : 0;
}

gboolean rls_share_await_window(RlsShare *self, RlsTree *tree, RlsLimits *limits, struct pollfd *stop)
{
    for (;;) {
        rls_share_admit(self, tree, limits);
        gboolean is_alive = rls_tree_read(tree).live_root != 0;
        gint64 left_ms = count_down(self, RLS_ENV_WINDOW_START) / RLS_CLOCK_MILLISECOND;
        if (left_ms <= 0)
            return is_alive && !rls_share_is_past_window(self);
        if (!is_alive || poll(stop, 1, (int)MIN(left_ms, LONGEST_PAUSE_MS)) > 0)
            return FALSE;
    }
}

gboolean rls_share_is_past_window(const RlsShare *self)
{
    return count_down(self, RLS_ENV_WINDOW_END) < 0;
}
