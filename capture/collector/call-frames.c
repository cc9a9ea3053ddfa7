#include "capture/collector/call-frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_FILES 1024
#define MAX_FRAMES (1 << 18)

/* As DWARF numbers them. */
#if defined(__x86_64__)
#define FRAME_POINTER 6
#define STACK_POINTER 7
#else
#define FRAME_POINTER 29
#define STACK_POINTER 31
#endif

typedef struct {
    Elf *elf;
    Dwarf_CFI *frames;
    GHashTable *known; /* offset in the file to RlsCallFrame */
} CodeFile;

static GHashTable *files; /* by inode and path */
static guint frame_count;

static void code_file_free(gpointer data)
{
    CodeFile *file = data;
    dwarf_cfi_end(file->frames);
    elf_end(file->elf);
    g_hash_table_unref(file->known);
    g_free(file);
}

static CodeFile *code_file_new(const char *path, pid_t pid)
{
    CodeFile *file = g_new0(CodeFile, 1);
    file->known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree char *in_root = g_strdup_printf("/proc/%d/root%s", pid, path);
    int fd = open(g_file_test(in_root, G_FILE_TEST_IS_REGULAR) ? in_root : path,
                  O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return file;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    file->frames = file->elf ? dwarf_getcfi_elf(file->elf) : NULL;
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(fd);
    return file;
}

static CodeFile *find_file(const RlsLibrary *library, pid_t pid)
{
    if (files && (g_hash_table_size(files) >= MAX_FILES || frame_count >= MAX_FRAMES))
        rls_call_frames_forget();
    files = files ? files : g_hash_table_new_full(g_str_hash, g_str_equal, g_free, code_file_free);
    char key[PATH_MAX + 32];
    g_snprintf(key, sizeof key, "%" G_GUINT64_FORMAT "%s", library->inode, library->path);
    CodeFile *file = g_hash_table_lookup(files, key);
    if (!file)
        g_hash_table_insert(files, g_strdup(key), file = code_file_new(library->path, pid));
    return file;
}

static gboolean find_link_address(Elf *elf, guint64 offset, Dwarf_Addr *address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset >= segment.p_offset &&
            offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean read_frame_address(Dwarf_Frame *frame, RlsCallFrame *result)
{
    Dwarf_Op *steps;
    gsize count;
    if (dwarf_frame_cfa(frame, &steps, &count) != 0 || count < 1 || count > 2 ||
        (count == 2 && steps[1].atom != DW_OP_deref))
        return FALSE;
    gboolean is_general = steps->atom == DW_OP_bregx;
    guint64 base = is_general ? steps->number : (guint64)steps->atom - DW_OP_breg0;
    result->offset = (gint64)(is_general ? steps->number2 : steps->number);
    result->uses_frame_pointer = base == FRAME_POINTER;
    result->is_indirect = count == 2;
    return base == FRAME_POINTER || base == STACK_POINTER;
}

/* Gives 0 unless the register is saved at an offset from the frame's address. */
static gint64 read_saved_offset(Dwarf_Frame *frame, int number, gboolean *is_undefined)
{
    Dwarf_Op room[3], *steps;
    gsize count;
    if (dwarf_frame_register(frame, number, room, &steps, &count) != 0)
        return 0;
    *is_undefined = count == 0 && steps != NULL;
    return count == 2 && steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst
               ? (gint64)steps[1].number
               : 0;
}

static RlsCallFrame read_frame(const CodeFile *file, guint64 offset)
{
    RlsCallFrame result = {0};
    Dwarf_Addr address;
    Dwarf_Frame *frame;
    if (!find_link_address(file->elf, offset, &address) ||
        dwarf_cfi_addrframe(file->frames, address, &frame) != 0)
        return result;
    result.is_known = read_frame_address(frame, &result);
    gboolean unwanted;
    result.frame_pointer_offset = read_saved_offset(frame, FRAME_POINTER, &unwanted);
    result.return_address_offset =
        read_saved_offset(frame, dwarf_frame_info(frame, NULL, NULL, NULL), &result.is_outermost);
    free(frame);
    return result;
}

RlsCallFrame rls_call_frames_find(const RlsLibrary *library, guint64 address, pid_t pid)
{
    CodeFile *file = *library->path == '/' ? find_file(library, pid) : NULL;
    if (!file || !file->frames)
        return (RlsCallFrame){0};
    guint64 offset = address - library->start + library->offset;
    RlsCallFrame *frame = g_hash_table_lookup(file->known, GSIZE_TO_POINTER(offset));
    if (!frame) {
        frame = g_new(RlsCallFrame, 1);
        *frame = read_frame(file, offset);
        g_hash_table_insert(file->known, GSIZE_TO_POINTER(offset), frame);
        frame_count++;
    }
    return *frame;
}

void rls_call_frames_forget(void)
{
    g_clear_pointer(&files, g_hash_table_unref);
    frame_count = 0;
}
