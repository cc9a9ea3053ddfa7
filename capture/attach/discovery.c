#include "capture/attach/discovery.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/channel/launchers.h"
#include "capture/collector/symbols.h"
#include "common/message.h"

/* In the table of offsets with which the runtime begins, from Python 3.13. */
#define FREE_THREADED_OFFSET 16

static const char *name_remedy(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    struct stat info;
    char scope[8] = "0";
    if (geteuid() != 0 && stat(path, &info) == 0 && info.st_uid != geteuid())
        return "it belongs to another user, or forbids it; run rls-prof as its owner or with sudo";
    if (!rls_read_text("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope) || *scope == '0')
        return "that needs the capability SYS_PTRACE, which a container gets from --cap-add SYS_PTRACE";
    return *scope == '3'
               ? "kernel.yama.ptrace_scope is 3, which forbids it to everyone; start the job under rls-prof"
               : "kernel.yama.ptrace_scope is not 0, so that needs sudo or, in a container, --cap-add "
                 "SYS_PTRACE; or start the job under rls-prof";
}

static int open_entry(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

gboolean rls_discovery_open(RlsCodeMap *code, RlsProcessArea *area, pid_t pid, GError **error)
{
    int memory = open_entry(pid, "mem"), cause = errno;
    rls_code_map_init(code, area, pid, open_entry(pid, "maps"), memory);
    if (memory < 0 && (cause == EACCES || cause == EPERM))
        return rls_fail(error, "process %d: the system does not allow reading its memory: %s", pid,
                        name_remedy(pid));
    return memory >= 0;
}

/* A program that embeds Python may have its own copy of a variable, which is then the one in use. */
static guint64 find_symbol(const RlsCodeMap *code, const char *name, guint64 *size)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", code->pid),
                    *program = g_file_read_link(link, NULL);
    guint64 address = 0;
    for (int is_library = FALSE; is_library <= TRUE; is_library++) {
        for (gsize i = 0; !address && i < code->libraries.count; i++) {
            const RlsLibrary *library = &code->libraries.libraries[i];
            if (is_library ? strstr(library->path, "/libpython") != NULL
                           : g_strcmp0(library->path, program) == 0)
                address = rls_symbols_find_variable(library, name, code->pid, size);
        }
    }
    return address;
}

/* Python states its version from 3.11 on. 0 for one before 3.10. */
static guint32 find_minor_version(RlsCodeMap *code)
{
    guint64 version = find_symbol(code, "Py_Version", NULL);
    if (version)
        return rls_memory_read_word(rls_code_map_get_memory(code), version) >> 16 & 0xff;
    return find_symbol(code, "PyGC_IsEnabled", NULL) ? RLS_OLDEST_PYTHON : 0;
}

gboolean rls_discovery_find_python(RlsCodeMap *code, GError **error)
{
    rls_code_map_refresh(code);
    RlsInterpreter found = {.code_type = find_symbol(code, "PyCode_Type", NULL)};
    if (!found.code_type)
        return FALSE;
    found.minor_version = find_minor_version(code);
    found.runtime = find_symbol(code, "_PyRuntime", &found.runtime_bytes);
    found.text_type = find_symbol(code, "PyUnicode_Type", NULL);
    RlsMemory memory = rls_code_map_get_memory(code);
    const RlsPythonOffsets *offsets = rls_interpreter_get_offsets(&found);
    if (!offsets || !found.runtime ||
        (offsets->stated.threads && rls_memory_read_word(memory, found.runtime + FREE_THREADED_OFFSET)))
        return rls_fail(error,
                        "process %d: its Python cannot be read; rls knows CPython 3.%d to 3.%d, with the GIL",
                        code->pid, RLS_OLDEST_PYTHON, RLS_NEWEST_PYTHON);
    rls_interpreter_find_gc(&found, memory);
    code->interpreter = code->area->interpreter = found;
    return found.collecting != 0;
}

static int find_rank(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/environ", pid), *text = NULL;
    gsize size = 0;
    if (rls_procfs_command_contains(pid, "--multiprocessing-fork") ||
        !g_file_get_contents(path, &text, &size, NULL))
        return -1;
    int rank = -1;
    gboolean has_size = FALSE;
    for (const char *entry = text; entry < text + size; entry += strlen(entry) + 1) {
        rank = g_str_has_prefix(entry, "RANK=") ? rls_parse_count(entry + strlen("RANK=")) : rank;
        has_size |= g_str_has_prefix(entry, "WORLD_SIZE=");
    }
    return has_size ? rank : -1;
}

void rls_discovery_trace_lineage(RlsLineage *lineage, pid_t pid)
{
    *lineage = (RlsLineage){.program = rls_procfs_identify_program(pid), .rank = find_rank(pid)};
    rls_procfs_read_title(pid, lineage->title, sizeof lineage->title);
    gboolean is_known = rls_procfs_identify(pid, &lineage->id, &pid);
    for (gsize i = 0; is_known && i < RLS_MAX_ANCESTORS && pid > 0; i++)
        is_known = rls_procfs_identify(pid, &lineage->ancestors[i], &pid);
}
