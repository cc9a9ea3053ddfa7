#include "capture/utilization/tree.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "capture/channel/procfs.h"

#define PSS_LABEL "\nPss:"

/* Times are in clock ticks. */
typedef struct {
    pid_t pid, parent;
    gint64 start, own, reaped; /* reaped: the time of the children that it has waited for */
    gint64 pages;
    gboolean alive, is_root;
} Process;

struct RlsTree {
    GArray *members;  /* Process, parents before their children. Their times are those counted so far */
    GHashTable *seen; /* the pids of the last scan, so that another program is looked at once */
};

static gboolean read_process(pid_t pid, Process *process)
{
    /* As proc(5) numbers them. */
    enum {
        PPID = 4,
        UTIME = 14,
        STIME,
        CUTIME,
        CSTIME,
        THREADS = 20,
        START = 22,
        RSS = 24
    };
    char text[1024];
    /* The name before the fields may hold anything, parentheses too. */
    char *next = rls_procfs_read(pid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!next || strlen(next) < strlen(") S"))
        return FALSE;
    char state = next[2];
    next += strlen(") S");
    gint64 fields[RSS + 1];
    for (int i = PPID; i <= RSS; i++)
        fields[i] = g_ascii_strtoll(next, &next, 10);
    /* A process whose first thread has left looks like a zombie while the others work. */
    *process = (Process){pid,
                         (pid_t)fields[PPID],
                         fields[START],
                         fields[UTIME] + fields[STIME],
                         fields[CUTIME] + fields[CSTIME],
                         fields[RSS],
                         !strchr("ZX", state) || fields[THREADS] > 1};
    return TRUE;
}

gboolean rls_process_is_alive(pid_t pid)
{
    Process process;
    return read_process(pid, &process) && process.alive;
}

static Process *find_member(const RlsTree *self, pid_t pid)
{
    for (guint i = 0; i < self->members->len; i++)
        if (g_array_index(self->members, Process, i).pid == pid)
            return &g_array_index(self->members, Process, i);
    return NULL;
}

static GArray *list_newcomers(RlsTree *self)
{
    GArray *newcomers = g_array_new(FALSE, FALSE, sizeof(Process));
    GHashTable *seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        Process process;
        if (pid <= 0 || pid == getpid())
            continue;
        g_hash_table_add(seen, GINT_TO_POINTER(pid));
        if (!g_hash_table_contains(self->seen, GINT_TO_POINTER(pid)) && read_process(pid, &process))
            g_array_append_val(newcomers, process);
    }
    g_hash_table_unref(self->seen);
    self->seen = seen;
    return newcomers;
}

/* Pids wrap around, so a child may be listed before its parent. */
static void admit_descendants(RlsTree *self)
{
    g_autoptr(GArray) newcomers = list_newcomers(self);
    for (guint known = 0; known != self->members->len;) {
        known = self->members->len;
        for (guint i = 0; i < newcomers->len; i++) {
            const Process *process = &g_array_index(newcomers, Process, i);
            if (find_member(self, process->parent) && !find_member(self, process->pid))
                g_array_append_vals(self->members, &(Process){process->pid, process->parent, process->start},
                                    1);
        }
    }
}

/* A dead child's whole time moves to its parent's, where the part that we saw must not count again. */
static void forget(RlsTree *self, guint place)
{
    const Process *dead = &g_array_index(self->members, Process, place);
    Process *parent = find_member(self, dead->parent);
    if (parent)
        parent->reaped += dead->own + dead->reaped;
    g_array_remove_index(self->members, place);
}

RlsTreeReading rls_tree_read(RlsTree *self)
{
    admit_descendants(self);
    /* Parents first: a child that is then still there was not yet in its parent's time. */
    guint count = self->members->len;
    g_autoptr(GArray) readings = g_array_sized_new(FALSE, TRUE, sizeof(Process), count);
    g_array_set_size(readings, count);
    for (guint i = 0; i < count; i++)
        read_process(g_array_index(self->members, Process, i).pid, &g_array_index(readings, Process, i));

    RlsTreeReading result = {0};
    gint64 ticks = 0;
    for (guint i = count; i-- > 0;) {
        Process *member = &g_array_index(self->members, Process, i),
                now = g_array_index(readings, Process, i);
        if (!now.pid || now.start != member->start) {
            forget(self, i);
            continue;
        }
        now.reaped = MAX(now.reaped, member->reaped);
        ticks += now.own - member->own + now.reaped - member->reaped;
        result.rss_bytes += now.pages * getpagesize();
        now.is_root = member->is_root;
        result.root_is_visible |= now.is_root;
        if (now.is_root && now.alive)
            result.live_root = now.pid;
        *member = now;
    }
    result.cpu_seconds = (double)ticks / (double)sysconf(_SC_CLK_TCK);
    return result;
}

GArray *rls_tree_list(RlsTree *self)
{
    admit_descendants(self);
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = self->members->len; i-- > 0;) {
        pid_t pid = g_array_index(self->members, Process, i).pid;
        if (kill(pid, 0) != 0 && errno == ESRCH)
            forget(self, i);
        else
            g_array_append_val(pids, pid);
    }
    return pids;
}

gint64 rls_tree_read_pss(const RlsTree *self)
{
    gint64 kib = 0;
    for (guint i = 0; i < self->members->len; i++) {
        const Process *member = &g_array_index(self->members, Process, i);
        char text[2048];
        const char *line =
            rls_procfs_read(member->pid, "smaps_rollup", text, sizeof text) ? strstr(text, PSS_LABEL) : NULL;
        if (line)
            kib += g_ascii_strtoll(line + strlen(PSS_LABEL), NULL, 10);
        else if (rls_process_is_alive(member->pid))
            return -1;
    }
    return kib * 1024;
}

gboolean rls_tree_add_root(RlsTree *self, pid_t root)
{
    Process process;
    if (!read_process(root, &process))
        return FALSE;
    if (!find_member(self, root)) {
        g_array_append_val(self->members, process);
        g_hash_table_remove_all(self->seen); /* its children were passed over */
    }
    find_member(self, root)->is_root = TRUE;
    return TRUE;
}

RlsTree *rls_tree_new(pid_t root)
{
    g_autoptr(RlsTree) self = g_new(RlsTree, 1);
    *self = (RlsTree){g_array_new(FALSE, FALSE, sizeof(Process)), g_hash_table_new(NULL, NULL)};
    if (!rls_tree_add_root(self, root))
        return NULL;
    rls_tree_read(self);
    return g_steal_pointer(&self);
}

void rls_tree_free(RlsTree *self)
{
    g_array_unref(self->members);
    g_hash_table_unref(self->seen);
    g_free(self);
}
