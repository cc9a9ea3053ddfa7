#include "capture/collector/thread-info.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc's descriptor of a thread has its start routine within this many words after its robust list. */
#define DESCRIPTOR_WORDS 160

static gsize read_entry(pid_t pid, pid_t tid, const char *name, char *text, gsize room)
{
    char file[48];
    snprintf(file, sizeof file, "task/%d/%s", tid, name);
    return rls_procfs_read(pid, file, text, room);
}

/* Some kernels have no schedstat, and then the time is known to a hundredth of a second. */
gint64 rls_thread_read_cpu(pid_t pid, pid_t tid)
{
    char text[1024];
    if (read_entry(pid, tid, "schedstat", text, sizeof text))
        return g_ascii_strtoll(text, NULL, 10);
    const char *fields = read_entry(pid, tid, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    gint64 user, system;
    if (!fields ||
        sscanf(fields, ") %*c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
               &user, &system) != 2)
        return -1;
    return (user + system) * (RLS_CLOCK_SECOND / sysconf(_SC_CLK_TCK));
}

/* A std::thread starts in the C++ library. Its argument is an object whose table of virtual functions lies in
 * the library that made it. */
static const RlsLibrary *find_starter(RlsCodeMap *code, pid_t tid)
{
    gpointer robust_list = NULL;
    gsize size;
    guint64 words[DESCRIPTOR_WORDS], table;
    if (syscall(SYS_get_robust_list, tid, &robust_list, &size) != 0 ||
        !rls_code_map_read_memory(code, (guintptr)robust_list, words, sizeof words))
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
