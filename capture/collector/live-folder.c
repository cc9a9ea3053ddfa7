#include "capture/collector/live-folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/output.h"

#define CHECK_US (G_USEC_PER_SEC * 9 / 10)
#define WISH_US (3 * G_USEC_PER_SEC)
#define TICKS_FOR_HANG 10
/* Files that a script has removed are made again after so many checks, once it is surely done. */
#define CHECKS_FOR_RETURN 4

#define LOCKED(FOLDER) g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&(FOLDER)->mutex)

/* What the writer is to do. */
typedef struct {
    gboolean is_present, seeks_hang, has_hang_changed;
    GBytes *state, *hang;
} Orders;

struct RlsLiveFolder {
    const char *run_path;
    char *path, *state_path, *wishes_path, *hang_path;

    GMutex mutex;
    Orders orders;
    gint64 wished_us[RLS_LIVE_WISHES];
    GBytes *other_hang;

    /* The writer's. */
    gboolean exists, has_posted_hang;
    GBytes *state;
    guint64 wishes[RLS_LIVE_WISHES];
    gint64 checked_us;
    guint ticks, misses;
};

static void replace_bytes(GBytes **place, GBytes *bytes)
{
    g_clear_pointer(place, g_bytes_unref);
    *place = bytes;
}

/* Those of an earlier collector of this host are taken over. */
static void create_files(RlsLiveFolder *self)
{
    mkdir(self->path, 0777);
    const char *paths[] = {self->wishes_path, self->state_path};
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        int fd = rls_live_file_open(paths[i], O_WRONLY | O_CREAT);
        if (fd >= 0)
            close(fd);
    }
    if (self->state)
        rls_live_file_write(self->state_path, 0, self->state);
    self->exists = TRUE;
    self->misses = 0;
}

/* The last host to go takes the folder with it. */
static void remove_files(RlsLiveFolder *self)
{
    unlink(self->state_path);
    unlink(self->wishes_path);
    if (self->has_posted_hang)
        unlink(self->hang_path);
    rmdir(self->path);
    self->exists = self->has_posted_hang = FALSE;
}

static void read_wishes(RlsLiveFolder *self, gboolean may_restore)
{
    guint64 wishes[RLS_LIVE_WISHES];
    if (!rls_live_file_read_wishes(self->wishes_path, wishes)) {
        self->misses = may_restore && g_file_test(self->run_path, G_FILE_TEST_IS_DIR) ? self->misses + 1 : 0;
        if (self->misses >= CHECKS_FOR_RETURN)
            create_files(self);
        return;
    }
    LOCKED(self);
    for (guint i = 0; i < RLS_LIVE_WISHES; i++) {
        self->wished_us[i] = wishes[i] != self->wishes[i] ? self->checked_us : self->wished_us[i];
        self->wishes[i] = wishes[i];
    }
}

/* Opening the folder makes an NFS client forget that the name was missing. */
static void read_hang(RlsLiveFolder *self)
{
    g_autoptr(GDir) folder = g_dir_open(self->path, 0, NULL);
    gint64 stamp_us = 0;
    GBytes *hang = folder ? rls_live_file_read(self->hang_path, &stamp_us) : NULL;
    LOCKED(self);
    if (hang || !stamp_us)
        replace_bytes(&self->other_hang, hang);
}

static Orders take_orders(RlsLiveFolder *self)
{
    LOCKED(self);
    Orders orders = self->orders;
    self->orders = (Orders){orders.is_present};
    return orders;
}

static void do_chores(gboolean may_restore, gpointer data)
{
    RlsLiveFolder *self = data;
    Orders orders = take_orders(self);
    g_autoptr(GBytes) hang = orders.hang;
    if (orders.state)
        replace_bytes(&self->state, orders.state);
    if (!orders.is_present) {
        if (self->exists)
            remove_files(self);
        return;
    }
    if (orders.state)
        rls_live_file_write(self->state_path, 0, self->state);
    if (hang)
        rls_live_file_write(self->hang_path, O_CREAT, hang);
    else if (orders.has_hang_changed)
        unlink(self->hang_path);
    self->has_posted_hang = orders.has_hang_changed ? hang != NULL : self->has_posted_hang;
    if (orders.seeks_hang && self->ticks++ % TICKS_FOR_HANG == 0)
        read_hang(self);
    if (g_get_monotonic_time() - self->checked_us < CHECK_US)
        return;
    self->checked_us = g_get_monotonic_time();
    read_wishes(self, may_restore);
}

/* The files are there before the job starts, which may begin by clearing its folder. */
RlsLiveFolder *rls_live_folder_new(const RlsCollectedRun *run)
{
    RlsLiveFolder *self = g_new0(RlsLiveFolder, 1);
    g_autofree char *host = g_strdelimit(g_strdup(g_get_host_name()), "/", '_');
    self->run_path = run->directory;
    self->path = g_build_filename(run->directory, RLS_LIVE_FOLDER, NULL);
    self->state_path = g_strconcat(self->path, "/", host, RLS_LIVE_STATE_SUFFIX, NULL);
    self->wishes_path = g_strconcat(self->path, "/", host, RLS_LIVE_WISHES_SUFFIX, NULL);
    self->hang_path = g_build_filename(self->path, RLS_LIVE_HANG_NAME, NULL);
    self->orders.is_present = TRUE;
    rls_make_folders(run->directory);
    create_files(self);
    rls_run_folder_set_chore(run->folder, do_chores, self);
    return self;
}

void rls_live_folder_free(RlsLiveFolder *self)
{
    replace_bytes(&self->orders.state, NULL);
    replace_bytes(&self->orders.hang, NULL);
    replace_bytes(&self->other_hang, NULL);
    replace_bytes(&self->state, NULL);
    g_free(self->path);
    g_free(self->state_path);
    g_free(self->wishes_path);
    g_free(self->hang_path);
    g_free(self);
}

void rls_live_folder_set_present(RlsLiveFolder *self, gboolean is_present)
{
    LOCKED(self);
    self->orders.is_present = is_present;
}

void rls_live_folder_post_state(RlsLiveFolder *self, GBytes *message)
{
    LOCKED(self);
    replace_bytes(&self->orders.state, message);
}

void rls_live_folder_post_hang(RlsLiveFolder *self, GBytes *message)
{
    LOCKED(self);
    replace_bytes(&self->orders.hang, message);
    self->orders.has_hang_changed = TRUE;
}

gboolean rls_live_folder_is_wished(RlsLiveFolder *self, RlsLiveWish wish)
{
    LOCKED(self);
    return self->wished_us[wish] && g_get_monotonic_time() - self->wished_us[wish] < WISH_US;
}

GBytes *rls_live_folder_dup_hang(RlsLiveFolder *self)
{
    LOCKED(self);
    self->orders.seeks_hang = TRUE;
    return self->other_hang ? g_bytes_ref(self->other_hang) : NULL;
}
