/* The executable mappings of a process, each with the category of its file. They are read from /proc, so
 * nothing here can meet the dynamic loader's lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum {
    RLS_LIBRARY_OWNED,   /* has a category of its own */
    RLS_LIBRARY_RUNTIME, /* works for any caller, as libc does */
    RLS_LIBRARY_KERNELS, /* works for compiled callers only: a shared BLAS, generated code */
} RlsLibraryKind;

typedef struct {
    uint64_t start, end, offset, inode;
    char *path;
    uint32_t label; /* Native unless it is owned */
    RlsLibraryKind kind;
    bool spins; /* it keeps a pool of threads that burn CPU while they wait for work */
} RlsLibrary;

/* Gives libraries a label: the one that holds the address or, without one, those whose path matches. */
typedef struct RlsLibraryRule RlsLibraryRule;
struct RlsLibraryRule {
    RlsLibraryRule *next;
    uint32_t label;
    uint64_t address;
    char pattern[];
};

/* Starts zeroed. */
typedef struct {
    RlsLibrary *libraries; /* by address */
    size_t count;
    RlsLibraryRule *rules, *last_rule; /* the oldest first */
    bool has_new_rules;                /* since the mappings were read */
} RlsLibraries;

void rls_libraries_clear(RlsLibraries *self);
/* Later patterns win, and an address beats any pattern. NULL if there is no memory. */
const RlsLibraryRule *rls_libraries_add_rule(RlsLibraries *self, uint32_t label, uint64_t address,
                                             const char *pattern);
/* Reads the text of /proc/PID/maps. If that is empty, the mappings stay as they were. */
void rls_libraries_read(RlsLibraries *self, FILE *maps);
/* NULL if no known code is there. */
const RlsLibrary *rls_libraries_find(const RlsLibraries *self, uint64_t address);
/* The nearest that starts at or below the address. A library's data follows its code. */
const RlsLibrary *rls_libraries_find_below(const RlsLibraries *self, uint64_t address);
