#include "capture/collector/code-files.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "capture/collector/places.h"

#define MAX_FILES 1024
#define MAX_REMEMBERED (1 << 19)

static GHashTable *files; /* by inode and path */
static guint remembered, doubts;

static void code_file_free(gpointer data)
{
    RlsCodeFile *file = data;
    dwarf_cfi_end(file->frames);
    dwarf_end(file->debug);
    elf_end(file->elf);
    g_hash_table_unref(file->call_frames);
    g_hash_table_unref(file->places);
    g_free(file->symbols);
    g_free(file->path);
    g_free(file);
}

static RlsCodeFile *code_file_new(const char *path, pid_t pid)
{
    RlsCodeFile *file = g_new0(RlsCodeFile, 1);
    file->call_frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    file->places = g_hash_table_new_full(NULL, NULL, NULL, rls_place_unref);
    if (*path != '/')
        return file;
    g_autofree char *in_root = g_strdup_printf("/proc/%d/root%s", pid, path);
    file->path = g_strdup(g_file_test(in_root, G_FILE_TEST_IS_REGULAR) ? in_root : path);
    file->checked = doubts;
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return file;
    fstat(fd, &file->opened);
    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    file->frames = file->elf ? dwarf_getcfi_elf(file->elf) : NULL;
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(fd);
    return file;
}

/* A file that is written to in place keeps its inode, and reading our mapping of it could then fault. One
 * that has been replaced or deleted stays as it was. */
static gboolean is_overwritten(RlsCodeFile *file, const RlsLibrary *library)
{
    if (!file->elf || file->checked == doubts)
        return FALSE;
    file->checked = doubts;
    struct stat now;
    return (stat(file->path, &now) == 0 || stat(library->path, &now) == 0) &&
           now.st_ino == file->opened.st_ino &&
           (now.st_size != file->opened.st_size ||
            memcmp(&now.st_mtim, &file->opened.st_mtim, sizeof now.st_mtim) != 0);
}

void rls_code_files_doubt(void)
{
    doubts++;
}

RlsCodeFile *rls_code_file_find(const RlsLibrary *library, pid_t pid)
{
    if (files && (g_hash_table_size(files) >= MAX_FILES || remembered >= MAX_REMEMBERED))
        rls_code_files_forget();
    files = files ? files : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, code_file_free);
    char key[PATH_MAX + 32];
    g_snprintf(key, sizeof key, "%" G_GUINT64_FORMAT "%s", library->inode, library->path);
    RlsCodeFile *file = g_hash_table_lookup(files, key);
    if (!file || is_overwritten(file, library))
        g_hash_table_insert(files, g_strdup(key), file = code_file_new(library->path, pid));
    return file;
}

void rls_code_file_remember(GHashTable *table, guint64 offset, gpointer value)
{
    g_hash_table_insert(table, GSIZE_TO_POINTER(offset), value);
    remembered++;
}

gboolean rls_code_file_find_address(const RlsCodeFile *self, guint64 offset, Dwarf_Addr *address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(self->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset >= segment.p_offset &&
            offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return TRUE;
        }
    }
    return FALSE;
}

void rls_code_files_forget(void)
{
    g_clear_pointer(&files, g_hash_table_unref);
    remembered = 0;
}
