#include "capture/recorder/connection.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/channel/environment.h"
#include "capture/channel/spawn.h"
#include "capture/recorder/binding.h"

#define ROOM_PATIENCE_NS RLS_CLOCK_SECOND
#define ROOM_POLL_NS 100000
#define SERVICE_PATIENCE_NS (250 * RLS_CLOCK_MILLISECOND)
#define FLUSH_PATIENCE_NS (10 * RLS_CLOCK_SECOND)
#define FLUSH_POLL_NS (20 * RLS_CLOCK_MILLISECOND)
/* A collector reads twice a second, so after this it is stopped or stuck. */
#define SILENCE_NS (3 * RLS_CLOCK_SECOND)
#define NOT_STALLED (-1)
#define AREA_BYTES (sizeof(RlsProcessArea) + RLS_DEFINITION_BYTES)

RlsProcessArea *_Atomic rls_connection_area;
_Atomic uint32_t rls_connection_generation;

static struct {
    RlsCollectorPlan plan;
    char program[PATH_MAX];
    uint64_t subject;
    _Atomic pid_t peer; /* that was greeted: the collector or, in its first moments, whoever started it */
    bool was_peer_collector;
    size_t definition_room; /* in words */
    atomic_bool is_open, is_refused;
    _Atomic int64_t stalled_at_ns; /* read_until_ns when a wait for room last ran out */
} connection;

static bool is_program(char path[PATH_MAX], const char *folder, size_t length, const char *below)
{
    return snprintf(path, PATH_MAX, "%.*s%s/" RLS_COLLECTOR_PROGRAM, (int)length, folder, below) < PATH_MAX &&
           access(path, X_OK) == 0;
}

/* The commands are in PREFIX/bin, and this library in PREFIX/lib, a folder below that, or site-packages. A
 * folder further up may be one that anybody can write to, so the two files must have one owner. */
static bool find_in_prefix(char path[PATH_MAX])
{
    Dl_info library;
    char folder[PATH_MAX];
    struct stat ours, found;
    if (!dladdr(&connection, &library) || !realpath(library.dli_fname, folder) || stat(folder, &ours) != 0)
        return false;
    for (size_t length = strlen(folder); length-- > 0;)
        if (folder[length] == '/' && is_program(path, folder, length, "/bin") && stat(path, &found) == 0 &&
            found.st_uid == ours.st_uid)
            return true;
    return false;
}

static bool find_program(char path[PATH_MAX])
{
    const char *given = secure_getenv(RLS_ENV_COLLECTOR);
    if (given && access(given, X_OK) == 0)
        return snprintf(path, PATH_MAX, "%s", given) < PATH_MAX;
    if (find_in_prefix(path))
        return true;
    for (const char *folder = secure_getenv("PATH"); folder && *folder; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        if (*folder == '/' && is_program(path, folder, length, ""))
            return true;
        folder += length;
    }
    return false;
}

/* One block, with the texts after the pointers. */
static char **dup_environment(void)
{
    size_t count = 0, bytes = 0;
    for (; environ && environ[count]; count++)
        bytes += strlen(environ[count]) + 1;
    char **copy = calloc(1, (count + 1) * sizeof *copy + bytes);
    if (!copy)
        return NULL;
    char *text = (char *)(copy + count + 1);
    for (size_t i = 0, kept = 0; i < count; i++) {
        if (strncmp(environ[i], RLS_ENV_DIRECTORY "=", strlen(RLS_ENV_DIRECTORY "=")) != 0) {
            copy[kept++] = text;
            text = stpcpy(text, environ[i]) + 1;
        }
    }
    return copy;
}

int rls_connection_prepare(const char *directory)
{
    free(connection.plan.environment);
    connection.plan = (RlsCollectorPlan){rls_socket_locate(directory, getenv(RLS_ENV_JOB)),
                                         connection.program, directory, dup_environment()};
    if (!find_program(connection.program))
        strcpy(connection.program, "/" RLS_COLLECTOR_PROGRAM); /* one may be running all the same */
    return connection.plan.environment ? 0 : ENOMEM;
}

/* Makes a file of at least least bytes, and of *size if `ulimit -f` allows. It is in no file system, so the
 * size of /dev/shm does not matter, and pages cost nothing until they are used. */
static int create_area(size_t least, size_t *size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < *size)
        *size = limit.rlim_cur;
    if (*size < least)
        return -EFBIG;
    int fd = memfd_create("rlscope", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -errno;
    if (ftruncate(fd, (off_t)*size) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0)
        return fd;
    int error = errno;
    close(fd);
    return -error;
}

static void *map_area(void *address, size_t size, int fd)
{
    address = mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0), fd, 0);
    if (address == MAP_FAILED)
        return NULL;
    madvise(address, size, MADV_DONTDUMP);
    return address;
}

static int send_and_close(int socket, RlsRequestKind kind, const int *files, size_t count)
{
    if (socket < 0)
        return -socket;
    int error = rls_socket_send(socket, (RlsRequest){kind, connection.subject}, files, count);
    close(socket);
    return error;
}

static int send_request(RlsRequestKind kind, const int *files, size_t count)
{
    if (!connection.is_open)
        return ENOTCONN;
    int socket = rls_socket_connect(&connection.plan.address);
    pid_t peer = socket >= 0 ? rls_socket_get_peer(socket) : connection.peer;
    /* The greeting died with a collector that had not read it, and another process has started this one. */
    bool is_successor = peer != connection.peer && connection.peer > 0 && connection.was_peer_collector &&
                        strchr("ZX", rls_procfs_read_state(connection.peer));
    if (peer != connection.peer && !is_successor) {
        connection.peer = peer;
        connection.was_peer_collector = true;
    }
    int error = send_and_close(socket, kind, files, count);
    if (error == ECONNREFUSED || is_successor)
        connection.is_refused = true;
    return error;
}

/* A process may open its own maps and memory where nobody else may, as under Yama. */
static int send_process(int socket, int area)
{
    int files[RLS_MAX_REQUEST_FILES] = {area, open("/proc/self/maps", O_RDONLY | O_CLOEXEC), -1};
    char first;
    if (files[1] >= 0 && pread(files[1], &first, 1, 0) != 1) { /* the first thread has ended */
        close(files[1]);
        files[1] = -1;
    }
    size_t count = files[1] < 0 ? 1 : 2;
    if (count == 2 && (files[2] = open("/proc/self/mem", O_RDONLY | O_CLOEXEC)) >= 0)
        count++;
    int error = send_and_close(socket, RLS_REQUEST_ADD_PROCESS, files, count);
    while (count > 1)
        close(files[--count]);
    return error;
}

static int greet(int fd, size_t size, const RlsGreeting *greeting)
{
    if (pwrite(fd, greeting, sizeof *greeting, 0) != sizeof *greeting)
        return ENOMEM;
    int socket = rls_spawn_connect(&connection.plan);
    /* With its queue full, the collector is as good as lost, and is tried again later. */
    if (socket < 0 && (socket != -EAGAIN || connection.is_open))
        return -socket;
    RlsProcessArea *area = map_area(rls_connection_area, AREA_BYTES, fd);
    if (!area) {
        if (socket >= 0)
            close(socket);
        return ENOMEM;
    }
    connection.peer = socket < 0 ? 0 : rls_socket_get_peer(socket);
    connection.was_peer_collector = rls_procfs_command_contains(connection.peer, "--serve");
    rls_connection_area = area;
    rls_connection_generation++;
    connection.definition_room = (size - sizeof *area) / sizeof *area->definitions;
    connection.subject = (uint64_t)getpid() << 42 ^ (uint64_t)rls_clock_read(CLOCK_MONOTONIC);
    connection.stalled_at_ns = NOT_STALLED;
    int error = send_process(socket, fd);
    connection.is_open = true;
    connection.is_refused = error != 0;
    return 0;
}

int rls_connection_open(const RlsGreeting *greeting)
{
    size_t size = AREA_BYTES;
    int fd = create_area(sizeof(RlsThreadArea), &size);
    if (fd < 0)
        return -fd;
    _Static_assert(sizeof(RlsThreadArea) > sizeof(RlsProcessArea), "the threads' areas must fit as well");
    int error = greet(fd, size, greeting);
    close(fd);
    return error;
}

void rlscope_binding_admit_collector(void)
{
    int saved_errno = errno;
    if (connection.is_open && connection.was_peer_collector && connection.peer > 0 &&
        rls_connection_area->greeting.mode == RLS_MODE_SAMPLE)
        prctl(PR_SET_PTRACER, (unsigned long)connection.peer);
    errno = saved_errno;
}

void rls_connection_close(void)
{
    connection.is_open = false;
    rls_connection_generation++;
}

int rls_connection_add_thread(RlsThreadArea **area)
{
    size_t size = sizeof **area;
    int fd = create_area(size, &size);
    if (fd < 0)
        return -fd;
    RlsThreadArea *mapped = map_area(*area, size, fd);
    *area = mapped ? mapped : *area;
    int error = mapped ? send_request(RLS_REQUEST_ADD_THREAD, &fd, 1) : ENOMEM;
    close(fd);
    return error;
}

void rls_connection_define(RlsRecordHead head, const void *payload, size_t size)
{
    if (!connection.is_open)
        return;
    RlsProcessArea *area = rls_connection_area;
    size_t used = area->definition_words, words = 1 + RLS_WORDS(size);
    if (words > UINT16_MAX || used + words > connection.definition_room) {
        rls_connection_note(RLS_NOTE_TOO_MANY_NAMES, 1);
        return;
    }
    head.words = words;
    memcpy(&area->definitions[used], &head, sizeof head);
    memcpy(&area->definitions[used + 1], payload, size);
    area->definition_words = used + words;
}

bool rls_connection_control(RlsControlKind kind, const void *payload, size_t size)
{
    if (!connection.is_open)
        return false;
    RlsProcessArea *area = rls_connection_area;
    RlsRing ring = RLS_RING(area->control);
    static RlsControlRecord record;
    size_t words = RLS_WORDS(offsetof(RlsControlRecord, payload) + size), used = rls_ring_count(ring);
    if (used < ring.size / 2 && used + words >= ring.size / 2)
        rls_connection_wake();
    if (!rls_connection_await_room(ring, words)) {
        rls_connection_note(RLS_NOTE_LOST_EVENTS,
                            kind == RLS_CONTROL_GPU_SPANS ? size / sizeof(RlsGpuSpan) : 1);
        return false;
    }
    record.head = (RlsRecordHead){kind, .words = words};
    record.time = rls_clock_now(area->greeting.uses_tsc);
    memcpy(record.payload, payload, size);
    rls_ring_append(ring, &record, words);
    return true;
}

/* Such a collector keeps what it was sent, and is not worth waking or waiting for. */
static bool is_stopped(void)
{
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool is_so = connection.peer > 0 && rls_procfs_read_state(connection.peer) == 'T';
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return is_so;
}

void rls_connection_wake(void)
{
    if (!is_stopped())
        send_request(RLS_REQUEST_DRAIN, NULL, 0);
}

uint32_t rls_connection_request_flush(void)
{
    uint32_t ticket = ++rls_connection_area->flushes_asked;
    rls_connection_wake();
    return ticket;
}

void rls_connection_note(RlsNote note, uint64_t count)
{
    if (connection.is_open)
        atomic_fetch_add_explicit(&rls_connection_area->notes[note], count, memory_order_relaxed);
}

bool rls_connection_is_served(void)
{
    return connection.is_open && rls_connection_area->read_until_ns != 0;
}

/* Taking the mutex would put it on this thread's robust list, so only its word is read. */
static bool is_collector_present(void)
{
    return __atomic_load_n(&rls_connection_area->presence.__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_TID_MASK;
}

bool rls_connection_is_lost(void)
{
    return connection.is_refused || (rls_connection_is_served() && !is_collector_present());
}

/* Unlike nanosleep(), this is no point of cancellation. */
static void wait_while(_Atomic uint32_t *word, uint32_t value, int64_t most_ns)
{
    int saved_errno = errno;
    struct timespec timeout = rls_clock_to_timespec(most_ns);
    syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout, NULL, 0);
    errno = saved_errno;
}

bool rls_connection_await_room(RlsRing ring, size_t words)
{
    RlsProcessArea *area = rls_connection_area;
    int64_t deadline_ns = 0;
    while (rls_ring_count(ring) + words > ring.size) {
        int64_t read_until_ns = area->read_until_ns;
        if (!connection.is_open || rls_connection_is_lost() || connection.stalled_at_ns == read_until_ns)
            return false;
        int64_t now_ns = rls_clock_read(CLOCK_MONOTONIC);
        deadline_ns = deadline_ns ? deadline_ns : now_ns + ROOM_PATIENCE_NS;
        if (now_ns >= deadline_ns)
            connection.stalled_at_ns = read_until_ns;
        else
            wait_while(&area->flushes_done, area->flushes_done, ROOM_POLL_NS);
    }
    return true;
}

int rls_connection_await_flush(uint32_t ticket)
{
    RlsProcessArea *area = rls_connection_area;
    int64_t began_ns = rls_clock_read(CLOCK_MONOTONIC);
    for (;;) {
        /* A collector that has already seen the last process stop refuses calls, but still answers this. */
        bool is_lost = rls_connection_is_lost() && !is_collector_present();
        uint32_t done = area->flushes_done;
        if ((int32_t)(done - ticket) >= 0)
            return area->error;
        int64_t now_ns = rls_clock_read(CLOCK_MONOTONIC), read_until_ns = area->read_until_ns;
        bool is_silent =
            read_until_ns && now_ns - read_until_ns > SILENCE_NS && now_ns - began_ns > ROOM_PATIENCE_NS;
        if (is_lost || is_silent || (now_ns - began_ns >= FLUSH_POLL_NS && is_stopped()) ||
            now_ns - began_ns > FLUSH_PATIENCE_NS)
            return area->error ? area->error : ETIMEDOUT;
        wait_while(&area->flushes_done, done, FLUSH_POLL_NS);
    }
}

void rls_connection_await_service(void)
{
    int64_t deadline_ns = rls_clock_read(CLOCK_MONOTONIC) + SERVICE_PATIENCE_NS;
    if (!rls_connection_is_served() && is_stopped())
        return;
    while (connection.is_open && !rls_connection_is_served() && !connection.is_refused &&
           rls_clock_read(CLOCK_MONOTONIC) < deadline_ns)
        wait_while(&rls_connection_area->flushes_done, 0, ROOM_POLL_NS);
}
