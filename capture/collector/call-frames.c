#include "capture/collector/call-frames.h"

#include <dwarf.h>
#include <stdlib.h>

#include "capture/collector/code-files.h"

/* As DWARF numbers them. */
#if defined(__x86_64__)
#define FRAME_POINTER 6
#define STACK_POINTER 7
#else
#define FRAME_POINTER 29
#define STACK_POINTER 31
#endif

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

static RlsCallFrame read_frame(const RlsCodeFile *file, guint64 offset)
{
    RlsCallFrame result = {0};
    Dwarf_Addr address;
    Dwarf_Frame *frame;
    if (!rls_code_file_find_address(file, offset, &address) ||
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
    RlsCodeFile *file = rls_code_file_find(library, pid);
    if (!file->frames)
        return (RlsCallFrame){0};
    guint64 offset = rls_library_get_offset(library, address);
    RlsCallFrame *frame = g_hash_table_lookup(file->call_frames, GSIZE_TO_POINTER(offset));
    if (!frame) {
        frame = g_new(RlsCallFrame, 1);
        *frame = read_frame(file, offset);
        rls_code_file_remember(file->call_frames, offset, frame);
    }
    return *frame;
}
