/* The ELF files of a job's libraries. They are opened on first use, and shared by all processes. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <sys/stat.h>

#include "capture/channel/libraries.h"

/* The fields of the first group, but for elf, are filled by their users, as they are needed. */
typedef struct {
    Elf *elf; /* NULL if it cannot be read */
    Dwarf_CFI *frames;
    GHashTable *call_frames; /* offset in the file to RlsCallFrame */
    GHashTable *places;      /* the same to RlsSampledPlace */
    gpointer symbols;        /* one block of memory */
    Dwarf *debug;
    gboolean has_sought_debug;

    char *path; /* by which it was opened, or NULL */
    struct stat opened;
    guint checked;
} RlsCodeFile;

/* pid tells whose view of the file system has the library. The result lasts until the next call. */
RlsCodeFile *rls_code_file_find(const RlsLibrary *library, pid_t pid);
/* Remembers a value in one of the file's two tables, which takes it. */
void rls_code_file_remember(GHashTable *table, guint64 offset, gpointer value);
/* The address that the file's own tables use for this offset. */
gboolean rls_code_file_find_address(const RlsCodeFile *self, guint64 offset, Dwarf_Addr *address);
/* A file may have been overwritten by now, so each is checked again before its next use. */
void rls_code_files_doubt(void);
void rls_code_files_forget(void);

static inline guint64 rls_library_get_offset(const RlsLibrary *library, guint64 address)
{
    return address - library->start + library->offset;
}
