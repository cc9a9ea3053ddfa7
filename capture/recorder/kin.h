/* Where a program that exec() started stands in its job, so that it gets the same name in every run however
 * the processes race. They find each other through /proc and the run's RLS_NAMES_FOLDER.
 * Every function needs the lock. */
#pragma once

#include <stdbool.h>

#include "capture/recorder/labels.h"

typedef char RlsName[RLS_MAX_NAME + 1];

typedef struct {
    RlsName former;  /* what this very process was called before its exec(), or "" */
    RlsName parent;  /* the nearest ancestor that records, or "" */
    long rank;       /* as a launcher like torchrun states it, or -1 */
    unsigned elders; /* siblings of the same program that started earlier and have no name yet */
    bool is_servant; /* torchrun, or multiprocessing's fork server or resource tracker: no part of the work */
    int turn;
} RlsKin;

/* Other processes wait their turn until rls_kin_end(), which is to follow the choice of a name. */
void rls_kin_begin(RlsKin *self, const char *directory);
void rls_kin_end(RlsKin *self);
void rls_kin_announce(const char *directory, const char *name);
