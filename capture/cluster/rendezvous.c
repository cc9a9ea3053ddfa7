/* PARENT/.launches/<key>/<n>/ is the nth launch with that key. It holds:
 *
 *   <rank>                      empty and touched while that rank lives; given a byte when it leaves
 *   attempt-<n>/<rank>.json     the rank's report
 *   attempt-<n>/<action>        the claim of an action, touched in the same way
 *   attempt-<n>/<action>.json   its result
 *   over                        all ranks were found to have left or died
 */
#include "capture/cluster/rendezvous.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/channel/clock.h"
#include "common/message.h"

#define LAUNCHES ".launches"
#define OVER "over"
#define HEARTBEATS_IN_PATIENCE 30
#define HEARTBEATS_TO_DETECT_LIFE 5
#define FIRST_PAUSE_NS (2 * RLS_CLOCK_MILLISECOND)
#define LONGEST_PAUSE_NS (250 * RLS_CLOCK_MILLISECOND)
#define NOTICEABLE_NS (3 * RLS_CLOCK_SECOND)

struct RlsRendezvous {
    RlsLauncherRank rank;
    char *folder;
    RlsWaitLimit limit;
    gint64 joined_us;
    GThread *heartbeat_thread;
    GAsyncQueue *stop;
    int rank_fd;
    gboolean cannot_write; /* the latest claim failed for another cause than a rival */
    int action_fd; /* of the latest claim; replaced in place, as the heartbeat thread may be using it */
};

/* Waits for other ranks while their heartbeat changes. Only the time slept here counts as silence, so a
 * suspended job or a stalled file server does not make them look dead. */
typedef struct {
    RlsWaitLimit limit;
    gint64 pause_ns, silent_ns;
    guint64 heartbeat;
    guint n_files; /* opened by each poll; with many, polls are rarer, to spare the server */
} LivenessWait;

static gboolean is_interrupted(RlsWaitLimit limit)
{
    return limit.is_interrupted(limit.data);
}

/* Sleeps until the next poll. FALSE if it is time to give up. */
static gboolean keep_waiting(LivenessWait *self, guint64 heartbeat)
{
    if (heartbeat != self->heartbeat)
        self->silent_ns = 0;
    self->heartbeat = heartbeat;
    if (self->silent_ns >= self->limit.patience_ns || is_interrupted(self->limit))
        return FALSE;
    self->pause_ns =
        CLAMP(self->pause_ns * 3 / 2, FIRST_PAUSE_NS, LONGEST_PAUSE_NS + self->n_files * FIRST_PAUSE_NS);
    self->silent_ns += self->pause_ns;
    g_usleep(self->pause_ns / 1000);
    return TRUE;
}

static char *name_number(const char *folder, guint number)
{
    return g_strdup_printf("%s/%u", folder, number);
}

static char *name_attempt(const RlsRendezvous *self, guint attempt)
{
    return g_strdup_printf("%s/attempt-%u", self->folder, attempt);
}

/* Changes while any of these ranks lives. 0 if all have left. */
static guint64 sum_heartbeats(const char *launch, GHashTable *ranks)
{
    guint64 heartbeat = 0;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, ranks);
    for (gpointer rank = NULL; g_hash_table_iter_next(&iter, &rank, NULL);) {
        g_autofree char *name = g_strdup_printf("%d", GPOINTER_TO_INT(rank));
        heartbeat += rls_shared_dir_get_heartbeat(launch, name);
    }
    return heartbeat;
}

static gboolean is_alive(const char *launch, RlsWaitLimit limit)
{
    if (rls_shared_dir_get_heartbeat(launch, OVER))
        return FALSE;
    LivenessWait wait = {limit};
    wait.limit.patience_ns = limit.patience_ns / HEARTBEATS_IN_PATIENCE * HEARTBEATS_TO_DETECT_LIFE;
    for (guint64 first = 0;;) {
        g_autoptr(GHashTable) ranks = rls_shared_dir_list_numbers(launch, "");
        guint64 heartbeat = sum_heartbeats(launch, ranks);
        wait.n_files = g_hash_table_size(ranks);
        if (!wait.n_files)
            return FALSE;
        if (heartbeat && ((first && heartbeat != first) || is_interrupted(limit)))
            return TRUE;
        first = heartbeat;
        if (!heartbeat || !keep_waiting(&wait, 0))
            break;
    }
    int over = rls_shared_dir_claim(launch, OVER);
    if (over >= 0)
        close(over);
    return FALSE;
}

gboolean rls_rendezvous_has_other_launch(const RlsRendezvous *self, const char *parent, RlsWaitLimit limit)
{
    g_autofree char *launches = g_build_filename(parent, LAUNCHES, NULL);
    g_autoptr(GDir) keys = g_dir_open(launches, 0, NULL);
    for (const char *key; keys && (key = g_dir_read_name(keys));) {
        g_autofree char *folder = g_build_filename(launches, key, NULL);
        g_autoptr(GHashTable) numbers = rls_shared_dir_list_numbers(folder, "");
        for (guint number = g_hash_table_size(numbers); number > 0; number--) {
            g_autofree char *launch = name_number(folder, number);
            if (!(self && g_str_equal(launch, self->folder)) && is_alive(launch, limit))
                return TRUE;
        }
    }
    return FALSE;
}

/* On failure errno is EEXIST if the folder belongs to another launch. */
static gboolean claim_rank(RlsRendezvous *self)
{
    RlsLauncherRank *rank = &self->rank;
    g_autoptr(GHashTable) joined = rls_shared_dir_list_numbers(self->folder, "");
    if (!rank->is_unique && g_hash_table_size(joined) && !is_alive(self->folder, self->limit)) {
        errno = EEXIST;
        return FALSE;
    }
    for (int i = 0; i < (rank->is_per_host ? rank->max_size : 1); i++) {
        int number = (rank->number + i) % rank->max_size;
        g_autofree char *name = g_strdup_printf("%d", number);
        self->rank_fd = rls_shared_dir_claim(self->folder, name);
        if (self->rank_fd >= 0)
            rank->number = number;
        if (self->rank_fd >= 0 || errno != EEXIST)
            break;
    }
    return self->rank_fd >= 0;
}

static gpointer send_heartbeats(gpointer data)
{
    RlsRendezvous *self = data;
    while (!g_async_queue_timeout_pop(self->stop, self->limit.patience_ns / HEARTBEATS_IN_PATIENCE / 1000)) {
        futimens(self->rank_fd, NULL);
        futimens(self->action_fd, NULL);
    }
    return NULL;
}

RlsRendezvous *rls_rendezvous_join(const RlsLauncherRank *rank, const char *parent, RlsWaitLimit limit,
                                   GError **error)
{
    g_autofree RlsRendezvous *self = g_new(RlsRendezvous, 1);
    *self = (RlsRendezvous){*rank, NULL, limit, g_get_monotonic_time()};
    g_autofree char *folder = g_build_filename(parent, LAUNCHES, rank->key, NULL);
    /* Where the key is unique, a task's second call of rls-prof meets the other tasks' second calls. */
    for (guint number = 1;; number++) {
        g_autofree char *launch = name_number(folder, number);
        self->folder = launch;
        if (claim_rank(self)) {
            self->folder = g_steal_pointer(&launch);
            break;
        }
        if (errno != EEXIST) {
            rls_fail_errno(error, parent, "write");
            return NULL;
        }
    }
    self->action_fd = fcntl(self->rank_fd, F_DUPFD_CLOEXEC, 0);
    self->stop = g_async_queue_new();
    self->heartbeat_thread = g_thread_new("heartbeat", send_heartbeats, self);
    return g_steal_pointer(&self);
}

void rls_rendezvous_leave(RlsRendezvous *self)
{
    g_async_queue_push(self->stop, self);
    g_thread_join(self->heartbeat_thread);
    g_async_queue_unref(self->stop);
    G_GNUC_UNUSED int ignored = ftruncate(self->rank_fd, 1);
    close(self->rank_fd);
    close(self->action_fd);
    g_free(self->folder);
    g_free(self);
}

const RlsLauncherRank *rls_rendezvous_get_rank(const RlsRendezvous *self)
{
    return &self->rank;
}

gboolean rls_rendezvous_claim(RlsRendezvous *self, RlsSharedAction action)
{
    if (!self)
        return TRUE;
    g_autofree char *folder = name_attempt(self, action.attempt);
    int fd = rls_shared_dir_claim(folder, action.name);
    self->cannot_write = fd < 0 && errno != EEXIST;
    if (self->cannot_write)
        rls_warn("%s/%s: cannot write: %s", folder, action.name, g_strerror(errno));
    if (fd < 0)
        return FALSE;
    dup3(fd, self->action_fd, O_CLOEXEC);
    close(fd);
    return TRUE;
}

gboolean rls_rendezvous_cannot_write(const RlsRendezvous *self)
{
    return self && self->cannot_write;
}

void rls_rendezvous_post(RlsRendezvous *self, RlsSharedAction action, const json_t *result)
{
    if (!self)
        return;
    g_autofree char *folder = name_attempt(self, action.attempt);
    g_autofree char *claim = g_build_filename(folder, action.name, NULL);
    if (result)
        rls_shared_dir_post(folder, action.name, result);
    else
        unlink(claim);
    dup3(self->rank_fd, self->action_fd, O_CLOEXEC);
}

json_t *rls_rendezvous_read(const RlsRendezvous *self, RlsSharedAction action)
{
    g_autofree char *folder = name_attempt(self, action.attempt);
    return rls_shared_dir_read(folder, action.name);
}

json_t *rls_rendezvous_await(RlsRendezvous *self, RlsSharedAction action)
{
    g_autofree char *folder = name_attempt(self, action.attempt);
    LivenessWait wait = {self->limit};
    json_t *result;
    while (!(result = rls_shared_dir_read(folder, action.name)) && !self->cannot_write &&
           keep_waiting(&wait, rls_shared_dir_get_heartbeat(folder, action.name)))
        ;
    return result;
}

static gboolean is_in(gpointer number, gpointer value G_GNUC_UNUSED, gpointer set)
{
    return g_hash_table_contains(set, number);
}

/* The ranks that have joined but not reported. *absent: how many more are expected to join. */
static GHashTable *list_busy(const RlsRendezvous *self, const char *folder, int *absent)
{
    g_autoptr(GHashTable) reported = rls_shared_dir_list_numbers(folder, ".json");
    GHashTable *ranks = rls_shared_dir_list_numbers(self->folder, "");
    *absent = MAX(self->rank.min_size - (int)g_hash_table_size(ranks), 0);
    g_hash_table_foreach_remove(ranks, is_in, reported);
    return ranks;
}

gboolean rls_rendezvous_report(RlsRendezvous *self, guint attempt, const json_t *report)
{
    g_autofree char *folder = name_attempt(self, attempt);
    g_autofree char *topic = g_strdup_printf("%d", self->rank.number);
    rls_shared_dir_post(folder, topic, report);
    int absent;
    g_autoptr(GHashTable) busy = list_busy(self, folder, &absent);
    return !absent && !g_hash_table_size(busy);
}

static json_t *read_reports(const RlsRendezvous *self, const char *folder)
{
    json_t *reports = json_array();
    g_autoptr(GHashTable) ranks = rls_shared_dir_list_numbers(self->folder, "");
    for (int number = 0; number < self->rank.max_size; number++) {
        if (!g_hash_table_contains(ranks, GINT_TO_POINTER(number)))
            continue;
        g_autofree char *topic = g_strdup_printf("%d", number);
        g_autoptr(json_t) report = rls_shared_dir_read(folder, topic);
        json_t *entry = json_pack("{s:i}", "task", number);
        json_object_update(entry, report);
        json_array_append_new(reports, entry);
    }
    return reports;
}

/* Tasks may be absent on purpose, as when only rank 0 is recorded, so a long job does not wait for them. */
static gboolean expects_more(const RlsRendezvous *self)
{
    return (g_get_monotonic_time() - self->joined_us) * 1000 < self->limit.patience_ns;
}

json_t *rls_rendezvous_gather(RlsRendezvous *self, guint attempt)
{
    g_autofree char *folder = name_attempt(self, attempt);
    LivenessWait wait = {self->limit};
    for (gboolean told = FALSE;;) {
        int absent;
        g_autoptr(GHashTable) busy = list_busy(self, folder, &absent);
        guint64 heartbeat = sum_heartbeats(self->folder, busy);
        if (!heartbeat && !(absent && expects_more(self)))
            break;
        wait.n_files = g_hash_table_size(busy);
        if (!heartbeat && !told && wait.silent_ns >= NOTICEABLE_NS) {
            rls_note("waiting for %d of %d tasks to start; with --alone, each records by itself", absent,
                     self->rank.min_size);
            told = TRUE;
        }
        if (keep_waiting(&wait, heartbeat))
            continue;
        if (is_interrupted(self->limit))
            return NULL;
        break;
    }
    return read_reports(self, folder);
}
