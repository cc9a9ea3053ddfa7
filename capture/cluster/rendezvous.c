/* PARENT/.launches/<key>/<n>/ is the nth launch with that key. It holds:
 *
 *   <task>                            a seat: empty and touched while its holder lives, written on leaving
 *   attempt-<n>/<task>.json           a report
 *   attempt-<n>/<duty>, <duty>.json   a claim, touched in the same way, and its result
 *   over                              all its holders were found to have left or died
 */
#include "capture/cluster/rendezvous.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/recorder/clock.h"

#define LAUNCHES ".launches"
#define OVER "over"
#define BEATS_IN_PATIENCE 30
#define BEATS_TO_TELL_LIFE 5
#define FIRST_PAUSE_NS (2 * RLS_CLOCK_MILLISECOND)
#define LONGEST_PAUSE_NS (250 * RLS_CLOCK_MILLISECOND)
#define NOTICEABLE_NS (3 * RLS_CLOCK_SECOND)

struct RlsTeam {
    RlsSeat seat;
    char *folder;
    RlsJobs *jobs;
    gint64 patience_ns, joined_us;
    GThread *heart;
    GAsyncQueue *stop;
    int seat_fd;
    int duty_fd; /* of the latest claim; replaced in place, as the heart may be using it */
};

/* Waits for others while they show signs of life. Only its own pauses count as silence, so a job that is
 * suspended, or a server that stalls, kills no one. */
typedef struct {
    RlsJobs *jobs;
    gint64 limit_ns;
    gint64 pause_ns, silent_ns;
    guint64 pulse;
    guint crowd; /* the files that each look opens; many slow it down, to spare the server */
} Vigil;

static gboolean keep_vigil(Vigil *self, guint64 pulse)
{
    if (pulse != self->pulse)
        self->silent_ns = 0;
    self->pulse = pulse;
    if (self->silent_ns >= self->limit_ns || rls_jobs_get_interruption(self->jobs))
        return FALSE;
    self->pause_ns =
        CLAMP(self->pause_ns * 3 / 2, FIRST_PAUSE_NS, LONGEST_PAUSE_NS + self->crowd * FIRST_PAUSE_NS);
    self->silent_ns += self->pause_ns;
    g_usleep(self->pause_ns / 1000);
    return TRUE;
}

static char *name_number(const char *folder, guint number)
{
    return g_strdup_printf("%s/%u", folder, number);
}

static char *name_attempt(const RlsTeam *self, guint attempt)
{
    return g_strdup_printf("%s/attempt-%u", self->folder, attempt);
}

/* Changes while any holder of these seats lives. 0 if all have left. */
static guint64 feel_seats(const char *launch, GHashTable *seats)
{
    guint64 pulse = 0;
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, seats);
    for (gpointer seat = NULL; g_hash_table_iter_next(&iter, &seat, NULL);) {
        g_autofree char *name = g_strdup_printf("%d", GPOINTER_TO_INT(seat));
        pulse += rls_board_get_pulse(launch, name);
    }
    return pulse;
}

static gboolean is_alive(const char *launch, RlsJobs *jobs, gint64 patience_ns)
{
    if (rls_board_get_pulse(launch, OVER))
        return FALSE;
    Vigil vigil = {jobs, patience_ns / BEATS_IN_PATIENCE * BEATS_TO_TELL_LIFE};
    for (guint64 first = 0;;) {
        g_autoptr(GHashTable) seats = rls_board_list_numbers(launch, "");
        guint64 pulse = feel_seats(launch, seats);
        vigil.crowd = g_hash_table_size(seats);
        if (!vigil.crowd)
            return FALSE;
        if (pulse && ((first && pulse != first) || rls_jobs_get_interruption(jobs)))
            return TRUE;
        first = pulse;
        if (!pulse || !keep_vigil(&vigil, 0))
            break;
    }
    int over = rls_board_claim(launch, OVER);
    if (over >= 0)
        close(over);
    return FALSE;
}

gboolean rls_team_has_rival(const RlsTeam *self, const char *parent, RlsJobs *jobs, gint64 patience_ns)
{
    g_autofree char *launches = g_build_filename(parent, LAUNCHES, NULL);
    g_autoptr(GDir) keys = g_dir_open(launches, 0, NULL);
    for (const char *key; keys && (key = g_dir_read_name(keys));) {
        g_autofree char *folder = g_build_filename(launches, key, NULL);
        g_autoptr(GHashTable) numbers = rls_board_list_numbers(folder, "");
        for (guint number = g_hash_table_size(numbers); number > 0; number--) {
            g_autofree char *launch = name_number(folder, number);
            if (!(self && g_str_equal(launch, self->folder)) && is_alive(launch, jobs, patience_ns))
                return TRUE;
        }
    }
    return FALSE;
}

/* On failure errno is EEXIST if this is another's launch. */
static gboolean take_seat(RlsTeam *self)
{
    RlsSeat *seat = &self->seat;
    g_autoptr(GHashTable) seated = rls_board_list_numbers(self->folder, "");
    if (!seat->is_unique && g_hash_table_size(seated) &&
        !is_alive(self->folder, self->jobs, self->patience_ns)) {
        errno = EEXIST;
        return FALSE;
    }
    for (int i = 0; i < (seat->is_per_host ? seat->most : 1); i++) {
        int number = (seat->number + i) % seat->most;
        g_autofree char *name = g_strdup_printf("%d", number);
        self->seat_fd = rls_board_claim(self->folder, name);
        if (self->seat_fd >= 0)
            seat->number = number;
        if (self->seat_fd >= 0 || errno != EEXIST)
            break;
    }
    return self->seat_fd >= 0;
}

static gpointer beat(gpointer data)
{
    RlsTeam *self = data;
    while (!g_async_queue_timeout_pop(self->stop, self->patience_ns / BEATS_IN_PATIENCE / 1000)) {
        futimens(self->seat_fd, NULL);
        futimens(self->duty_fd, NULL);
    }
    return NULL;
}

RlsTeam *rls_team_join(const RlsSeat *seat, const char *parent, RlsJobs *jobs, gint64 patience_ns,
                       GError **error)
{
    g_autofree RlsTeam *self = g_new(RlsTeam, 1);
    *self = (RlsTeam){*seat, NULL, jobs, patience_ns, g_get_monotonic_time()};
    g_autofree char *folder = g_build_filename(parent, LAUNCHES, seat->key, NULL);
    /* Where the key is unique, a task's second call of rls-prof meets the other tasks' second calls. */
    for (guint number = 1;; number++) {
        g_autofree char *launch = name_number(folder, number);
        self->folder = launch;
        if (take_seat(self)) {
            self->folder = g_steal_pointer(&launch);
            break;
        }
        if (errno != EEXIST) {
            rls_fail_errno(error, parent, "write");
            return NULL;
        }
    }
    self->duty_fd = fcntl(self->seat_fd, F_DUPFD_CLOEXEC, 0);
    self->stop = g_async_queue_new();
    self->heart = g_thread_new("heart", beat, self);
    return g_steal_pointer(&self);
}

void rls_team_leave(RlsTeam *self)
{
    g_async_queue_push(self->stop, self);
    g_thread_join(self->heart);
    g_async_queue_unref(self->stop);
    G_GNUC_UNUSED int ignored = ftruncate(self->seat_fd, 1);
    close(self->seat_fd);
    close(self->duty_fd);
    g_free(self->folder);
    g_free(self);
}

const RlsSeat *rls_team_get_seat(const RlsTeam *self)
{
    return &self->seat;
}

gboolean rls_team_claim(RlsTeam *self, RlsDuty duty)
{
    if (!self)
        return TRUE;
    g_autofree char *folder = name_attempt(self, duty.attempt);
    int fd = rls_board_claim(folder, duty.name);
    if (fd < 0)
        return FALSE;
    dup3(fd, self->duty_fd, O_CLOEXEC);
    close(fd);
    return TRUE;
}

void rls_team_post(RlsTeam *self, RlsDuty duty, const json_t *result)
{
    if (!self)
        return;
    g_autofree char *folder = name_attempt(self, duty.attempt);
    g_autofree char *claim = g_build_filename(folder, duty.name, NULL);
    if (result)
        rls_board_post(folder, duty.name, result);
    else
        unlink(claim);
    dup3(self->seat_fd, self->duty_fd, O_CLOEXEC);
}

json_t *rls_team_read(const RlsTeam *self, RlsDuty duty)
{
    g_autofree char *folder = name_attempt(self, duty.attempt);
    return rls_board_read(folder, duty.name);
}

json_t *rls_team_await(RlsTeam *self, RlsDuty duty)
{
    g_autofree char *folder = name_attempt(self, duty.attempt);
    Vigil vigil = {self->jobs, self->patience_ns};
    json_t *result;
    while (!(result = rls_board_read(folder, duty.name)) &&
           keep_vigil(&vigil, rls_board_get_pulse(folder, duty.name)))
        ;
    return result;
}

static gboolean is_in(gpointer number, gpointer value G_GNUC_UNUSED, gpointer set)
{
    return g_hash_table_contains(set, number);
}

/* The seats whose holders have not reported. *absent: how many more are expected to join. */
static GHashTable *list_busy(const RlsTeam *self, const char *folder, int *absent)
{
    g_autoptr(GHashTable) reported = rls_board_list_numbers(folder, ".json");
    GHashTable *seats = rls_board_list_numbers(self->folder, "");
    *absent = MAX(self->seat.least - (int)g_hash_table_size(seats), 0);
    g_hash_table_foreach_remove(seats, is_in, reported);
    return seats;
}

gboolean rls_team_report(RlsTeam *self, guint attempt, const json_t *report)
{
    g_autofree char *folder = name_attempt(self, attempt);
    g_autofree char *topic = g_strdup_printf("%d", self->seat.number);
    rls_board_post(folder, topic, report);
    int absent;
    g_autoptr(GHashTable) busy = list_busy(self, folder, &absent);
    return !absent && !g_hash_table_size(busy);
}

static json_t *read_reports(const RlsTeam *self, const char *folder)
{
    json_t *reports = json_array();
    g_autoptr(GHashTable) seats = rls_board_list_numbers(self->folder, "");
    for (int number = 0; number < self->seat.most; number++) {
        if (!g_hash_table_contains(seats, GINT_TO_POINTER(number)))
            continue;
        g_autofree char *topic = g_strdup_printf("%d", number);
        g_autoptr(json_t) report = rls_board_read(folder, topic);
        json_t *entry = json_pack("{s:i}", "task", number);
        json_object_update(entry, report);
        json_array_append_new(reports, entry);
    }
    return reports;
}

/* Tasks may be absent on purpose, as when only rank 0 is recorded, so a long job does not wait for them. */
static gboolean expects_more(const RlsTeam *self)
{
    return (g_get_monotonic_time() - self->joined_us) * 1000 < self->patience_ns;
}

json_t *rls_team_gather(RlsTeam *self, guint attempt)
{
    g_autofree char *folder = name_attempt(self, attempt);
    Vigil vigil = {self->jobs, self->patience_ns};
    for (gboolean told = FALSE;;) {
        int absent;
        g_autoptr(GHashTable) busy = list_busy(self, folder, &absent);
        guint64 pulse = feel_seats(self->folder, busy);
        if (!pulse && !(absent && expects_more(self)))
            break;
        vigil.crowd = g_hash_table_size(busy);
        if (!pulse && !told && vigil.silent_ns >= NOTICEABLE_NS) {
            rls_note("waiting for %d of %d tasks to start; with --alone, each records by itself", absent,
                     self->seat.least);
            told = TRUE;
        }
        if (keep_vigil(&vigil, pulse))
            continue;
        if (rls_jobs_get_interruption(self->jobs))
            return NULL;
        break;
    }
    return read_reports(self, folder);
}
