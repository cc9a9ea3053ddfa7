/* The executable mappings of the process, each with the category of its file. They are read from /proc, so
 * nothing here can meet the dynamic loader's lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    RLS_LIBRARY_OWNED,   /* has a category of its own */
    RLS_LIBRARY_RUNTIME, /* works for any caller, as libc does */
    RLS_LIBRARY_KERNELS, /* works for compiled callers only: a shared BLAS, generated code */
} RlsLibraryKind;

typedef struct {
    uintptr_t start, end;
    uint64_t inode;
    uint32_t label; /* Native unless it is owned */
    uint8_t kind;
    bool spins; /* it keeps a pool of threads that burn CPU while they wait for work */
    bool is_libm;
} RlsLibrary;

/* Set by the first refresh. */
extern uint32_t rls_libraries_python, rls_libraries_native;

/* Safe in a signal handler. NULL if no known code is there. */
const RlsLibrary *rls_libraries_find(uintptr_t address);

/* These need the lock. */
void rls_libraries_refresh(void);
/* Whether categories were given since the last refresh. */
bool rls_libraries_are_outdated(void);
int rls_libraries_add_pattern(const char *text, uint32_t label);
void rls_libraries_claim(uintptr_t address, uint32_t label);
/* The label for an address, after a refresh if it needs one. */
uint32_t rls_libraries_categorise(uintptr_t address);
