/* Where a function keeps its caller's registers, from the .eh_frame of its library. */
#pragma once

#include <glib.h>

#include "capture/channel/libraries.h"

typedef struct {
    gboolean is_known;
    gboolean is_outermost;
    /* The frame's address, which is the caller's stack pointer, is a register plus an offset, or is stored
     * there. */
    gboolean uses_frame_pointer, is_indirect;
    gint64 offset;
    /* From that address. 0 if the value is still in its register. */
    gint64 return_address_offset, frame_pointer_offset;
} RlsCallFrame;

/* For the instruction at this address. pid tells whose view of the file system has the library. */
RlsCallFrame rls_call_frames_find(const RlsLibrary *library, guint64 address, pid_t pid);
