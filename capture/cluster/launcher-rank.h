/* This rls-prof's place among those that a launcher, or a user on each host, started for one job. */
#pragma once

#include "capture/launch/plan.h"

typedef struct {
    int number;
    int least, most;      /* how many take part; they differ in an elastic job */
    char key[17];         /* the same for all of them */
    gboolean is_unique;   /* no other launch has this key */
    gboolean is_per_host; /* each was started by itself, and takes the next number if its own is taken */
} RlsSeat;

/* FALSE if this rls-prof is alone. */
gboolean rls_seat_find(RlsSeat *self, const RlsPlan *plan);

/* Whether the word of a command is an option by which torchrun's hosts find each other, and so may change
 * when the same job runs again. */
gboolean rls_is_rendezvous_option(const char *word);
