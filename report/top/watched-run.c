#include "report/top/watched-run.h"

#include <fcntl.h>
#include <jansson.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"

#define ASKING_US (G_USEC_PER_SEC * 9 / 10)
#define FRESH_US (G_USEC_PER_SEC * 3 / 2)
#define ANSWER_US (6 * G_USEC_PER_SEC)
/* How late a state that nobody asked for may be, and how far off this host's clock. */
#define LATENESS_US (10 * G_USEC_PER_SEC)
#define SKEW_US (300 * G_USEC_PER_SEC)
#define MAX_PROMISE_US (60 * G_USEC_PER_SEC)
#define READ_TRIES 3
#define RETRY_US 2000
#define MAX_HOSTS 65536
#define MAX_RECORD_BYTES (64 << 20)

static void free_state(Rls__Live__Host *state)
{
    rls__live__host__free_unpacked(state, NULL);
}

static void host_free(gpointer data)
{
    RlsWatchedHost *host = data;
    g_clear_pointer(&host->state, free_state);
    g_clear_pointer(&host->bytes, g_bytes_unref);
    g_free(host->name);
    g_free(host);
}

static int compare_hosts(gconstpointer a, gconstpointer b)
{
    return rls_compare_natural((*(RlsWatchedHost *const *)a)->name, (*(RlsWatchedHost *const *)b)->name);
}

static void list_hosts(RlsWatchedRun *self)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->hosts->len; i++) {
        RlsWatchedHost *host = self->hosts->pdata[i];
        host->is_listed = FALSE;
        g_hash_table_insert(known, host->name, host);
    }
    g_autofree char *path = g_build_filename(self->folder, RLS_LIVE_FOLDER, NULL);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *file; listing && (file = g_dir_read_name(listing));) {
        if (!g_str_has_suffix(file, RLS_LIVE_STATE_SUFFIX))
            continue;
        g_autofree char *name = g_strndup(file, strlen(file) - strlen(RLS_LIVE_STATE_SUFFIX));
        RlsWatchedHost *host = g_hash_table_lookup(known, name);
        if (host)
            host->is_listed = TRUE;
        else if (self->hosts->len < MAX_HOSTS)
            g_ptr_array_add(self->hosts,
                            g_memdup2(&(RlsWatchedHost){g_steal_pointer(&name), .is_listed = TRUE,
                                                        .found_us = g_get_monotonic_time()},
                                      sizeof *host));
    }
    for (guint i = self->hosts->len; i-- > 0;)
        if (!((const RlsWatchedHost *)self->hosts->pdata[i])->is_listed)
            g_ptr_array_remove_index_fast(self->hosts, i);
    g_ptr_array_sort(self->hosts, compare_hosts);
}

static char *dup_path(const RlsWatchedRun *self, const RlsWatchedHost *host, const char *suffix)
{
    return g_strconcat(self->folder, "/" RLS_LIVE_FOLDER "/", host->name, suffix, NULL);
}

static void ask(const RlsWatchedRun *self, RlsWatchedHost *host, RlsLiveWish wish)
{
    gint64 now_us = g_get_monotonic_time();
    if (host->health == RLS_HOST_KILLED ||
        (host->asked_us && host->wish == wish && now_us - host->asked_us < ASKING_US))
        return;
    g_autofree char *path = dup_path(self, host, RLS_LIVE_WISHES_SUFFIX);
    gint64 server_us = rls_live_file_make_wish(path, wish);
    host->can_be_asked = server_us != 0;
    host->server_offset_us = server_us - now_us;
    /* After rls-top itself was stopped, the collector needs time to notice it again. */
    if (!host->asked_us || now_us - host->asked_us > 3 * ASKING_US)
        host->first_asked_us = now_us;
    host->asked_us = now_us;
    host->wish = wish;
}

/* Returns the file's stamp. A reading that falls into a writing is tried again. */
static gint64 read_state(const RlsWatchedRun *self, RlsWatchedHost *host)
{
    g_autofree char *path = dup_path(self, host, RLS_LIVE_STATE_SUFFIX);
    gint64 stamp_us;
    g_autoptr(GBytes) bytes = rls_live_file_read(path, &stamp_us);
    for (guint i = 1; i < READ_TRIES && !bytes && stamp_us && !host->state; i++) {
        g_usleep(RETRY_US);
        bytes = rls_live_file_read(path, &stamp_us);
    }
    if (!bytes || (host->bytes && g_bytes_equal(bytes, host->bytes)))
        return stamp_us;
    Rls__Live__Host *state =
        rls__live__host__unpack(NULL, g_bytes_get_size(bytes), g_bytes_get_data(bytes, NULL));
    if (!state)
        return stamp_us;
    host->changed_us = host->state || host->asked_us ? g_get_monotonic_time() : 0;
    g_clear_pointer(&host->state, free_state);
    g_clear_pointer(&host->bytes, g_bytes_unref);
    host->state = state;
    host->bytes = g_steal_pointer(&bytes);
    return stamp_us;
}

static gboolean is_killed(const RlsWatchedRun *self, const Rls__Live__Host *state)
{
    if (!state || !*self->pid_space || !g_str_equal(state->pid_space, self->pid_space))
        return FALSE;
    /* Another user's processes may be hidden in /proc. */
    g_autofree char *path = g_strdup_printf("/proc/%u/stat", state->pid), *text = NULL;
    const char *end = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    return end ? g_str_has_prefix(end, ") Z") : getpgid((pid_t)state->pid) < 0;
}

static RlsHostHealth judge(const RlsWatchedRun *self, const RlsWatchedHost *host, gint64 now_us)
{
    if (is_killed(self, host->state))
        return RLS_HOST_KILLED;
    double promise_us = host->state ? ((double)host->state->next_ns - (double)host->state->now_ns) / 1000 : 0;
    gint64 allowed_us = (gint64)CLAMP(promise_us, 0, MAX_PROMISE_US) + LATENESS_US;
    gint64 unchanged_us = now_us - MAX(host->changed_us, host->found_us);
    gboolean is_silent =
        host->can_be_asked
            ? host->age_us > allowed_us || MIN(unchanged_us, now_us - host->first_asked_us) > ANSWER_US
            : unchanged_us > allowed_us || host->age_us > allowed_us + SKEW_US;
    return is_silent ? RLS_HOST_SILENT : RLS_HOST_RUNNING;
}

static void read_host(const RlsWatchedRun *self, RlsWatchedHost *host)
{
    gint64 stamp_us = read_state(self, host), now_us = g_get_monotonic_time();
    gint64 age_us = (host->can_be_asked ? now_us + host->server_offset_us : g_get_real_time()) - stamp_us;
    if (host->changed_us && (!host->can_be_asked || !stamp_us))
        age_us = now_us - host->changed_us;
    host->age_us = stamp_us || host->changed_us ? MAX(age_us, 0) : 0;
    host->health = judge(self, host, now_us);
}

static gint64 get_integer(const json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    return json_is_integer(value) ? json_integer_value(value) : -1;
}

static char *dup_command(const json_t *words)
{
    GString *command = g_string_new(NULL);
    for (gsize i = 0; i < json_array_size(words) && json_is_string(json_array_get(words, i)); i++) {
        const char *word = json_string_value(json_array_get(words, i)), *slash = strrchr(word, '/');
        g_string_append_printf(command, "%s%.1000s", i ? " " : "", !i && slash ? slash + 1 : word);
    }
    return g_string_free(command, !command->len);
}

/* While the job runs, nothing in it changes. */
static void read_record(RlsWatchedRun *self)
{
    if (self->has_read_record && rls_watched_run_is_running(self))
        return;
    g_autofree char *path = g_build_filename(self->folder, "run.json", NULL);
    int fd = rls_live_file_open(path, O_RDONLY);
    struct stat info;
    FILE *file = fd >= 0 ? fdopen(fd, "r") : NULL;
    json_t *record =
        file && fstat(fd, &info) == 0 && info.st_size <= MAX_RECORD_BYTES ? json_loadf(file, 0, NULL) : NULL;
    if (file)
        fclose(file);
    g_free(self->command);
    g_free(self->status);
    self->command = dup_command(json_object_get(record, "command"));
    self->status = g_strdup(json_string_value(json_object_get(record, "status")));
    self->exit_status = get_integer(record, "exit_status");
    self->signal = get_integer(record, "signal");
    self->wall_ns = get_integer(record, "wall_ns");
    self->has_window_closed = g_strcmp0(self->status, "ok") == 0 && self->exit_status < 0;
    self->has_read_record = TRUE;
    json_decref(record);
}

RlsWatchedRun *rls_watched_run_new(const char *folder)
{
    RlsWatchedRun *self = g_new(RlsWatchedRun, 1);
    *self = (RlsWatchedRun){g_strdup(folder), g_ptr_array_new_with_free_func(host_free),
                            .pid_space = rls_live_dup_pid_space()};
    list_hosts(self);
    for (guint i = 0; i < self->hosts->len; i++)
        read_host(self, self->hosts->pdata[i]);
    read_record(self);
    return self;
}

void rls_watched_run_free(RlsWatchedRun *self)
{
    g_ptr_array_unref(self->hosts);
    g_free(self->folder);
    g_free(self->command);
    g_free(self->status);
    g_free(self->pid_space);
    g_free(self);
}

void rls_watched_run_refresh(RlsWatchedRun *self, RlsLiveWish wish)
{
    list_hosts(self);
    for (guint i = 0; i < self->hosts->len; i++) {
        RlsWatchedHost *host = self->hosts->pdata[i];
        if (!host->state)
            read_state(self, host);
        ask(self, host, wish);
        read_host(self, host);
    }
    read_record(self);
}

gboolean rls_watched_run_is_running(const RlsWatchedRun *self)
{
    for (guint i = 0; i < self->hosts->len; i++)
        if (((const RlsWatchedHost *)self->hosts->pdata[i])->health == RLS_HOST_RUNNING)
            return TRUE;
    return FALSE;
}

static gboolean has_answered(const RlsWatchedHost *host, RlsLiveWish wish)
{
    if (host->health != RLS_HOST_RUNNING || !host->can_be_asked)
        return TRUE;
    if (g_get_monotonic_time() - host->first_asked_us > ANSWER_US + FRESH_US)
        return TRUE;
    if (wish == RLS_LIVE_WISH_THREADS)
        return host->changed_us && host->state->has_threads;
    return host->changed_us || (host->state && host->state->n_processes && host->age_us < FRESH_US);
}

gboolean rls_watched_run_has_answered(const RlsWatchedRun *self, RlsLiveWish wish)
{
    for (guint i = 0; i < self->hosts->len; i++)
        if (!has_answered(self->hosts->pdata[i], wish))
            return FALSE;
    return TRUE;
}
