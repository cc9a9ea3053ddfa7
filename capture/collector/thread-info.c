#include "capture/collector/thread-info.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc's descriptor of a thread has its start routine within this many words after its robust list. */
#define DESCRIPTOR_WORDS 160

gsize rls_thread_read_entry(pid_t pid, pid_t tid, const char *name, char *text, gsize room)
{
    char file[48];
    snprintf(file, sizeof file, "task/%d/%s", tid, name);
    return rls_procfs_read(pid, file, text, room);
}

/* Some kernels have no schedstat, and then the time is known to a hundredth of a second. */
RlsThreadTimes rls_thread_read_times(pid_t pid, pid_t tid)
{
    char text[1024];
    RlsThreadTimes times;
    if (rls_thread_read_entry(pid, tid, "schedstat", text, sizeof text) &&
        sscanf(text, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, &times.cpu_ns,
               &times.ready_ns, &times.turns) == 3)
        return times;
    const char *fields =
        rls_thread_read_entry(pid, tid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    gint64 user, system;
    if (!fields ||
        sscanf(fields, ") %*c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
               &user, &system) != 2)
        return (RlsThreadTimes){-1, -1};
    return (RlsThreadTimes){(user + system) * (RLS_CLOCK_SECOND / sysconf(_SC_CLK_TCK)), -1};
}

int rls_thread_open_turns(pid_t pid, pid_t tid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/schedstat", pid, tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

guint64 rls_thread_read_turns(int file)
{
    char text[80] = "";
    const char *last = pread(file, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    return last ? g_ascii_strtoull(last, NULL, 10) : 0;
}

gint64 rls_process_read_cpu(pid_t pid)
{
    clockid_t clock;
    return pid && clock_getcpuclockid(pid, &clock) == 0 ? rls_clock_read(clock) : 0;
}

GArray *rls_thread_list(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_array_append_vals(tids, &(pid_t){(pid_t)g_ascii_strtoll(name, NULL, 10)}, 1);
    return tids;
}

guint64 rls_thread_locate_descriptor(pid_t tid)
{
    gpointer robust_list;
    gsize size;
    return syscall(SYS_get_robust_list, tid, &robust_list, &size) == 0 ? (guintptr)robust_list : 0;
}

/* A std::thread starts in the C++ library. Its argument is an object whose table of virtual functions lies in
 * the library that made it. */
static const RlsLibrary *find_starter(RlsCodeMap *code, pid_t tid)
{
    guint64 words[DESCRIPTOR_WORDS], table;
    if (!rls_code_map_read_memory(code, rls_thread_locate_descriptor(tid), words, sizeof words))
        return NULL;
    if (!code->is_fresh)
        rls_code_map_refresh(code);
    for (gsize i = 0; i + 1 < DESCRIPTOR_WORDS; i++) {
        const RlsLibrary *library = rls_libraries_find(&code->libraries, words[i]);
        if (!library)
            continue;
        gboolean is_std_thread = strstr(library->path, "/libstdc++") || strstr(library->path, "/libc++");
        return is_std_thread && rls_code_map_read_memory(code, words[i + 1], &table, sizeof table)
                   ? rls_libraries_find_below(&code->libraries, table)
                   : library;
    }
    return NULL;
}

guint32 rls_thread_categorise(RlsCodeMap *code, pid_t tid)
{
    const RlsLibrary *library = find_starter(code, tid);
    if (!library)
        return RLS_NATIVE_LABEL;
    return library->spins || strstr(library->path, "/librlscope") ? RLS_NO_LABEL : library->label;
}
