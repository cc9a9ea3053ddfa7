/* This rls-prof's rank among those that a launcher, or a user on each host, started for one job. */
#pragma once

#include <glib.h>

typedef struct {
    int number;
    int min_size, max_size; /* how many ranks take part; the two differ in an elastic job */
    char key[17];           /* the same for all ranks of the launch */
    gboolean is_unique;     /* no other launch has this key */
    gboolean is_per_host;   /* started by hand on each host; takes the next number if its own is taken */
} RlsLauncherRank;

/* FALSE if this rls-prof is alone. command is the one that it records, and has_output tells whether the user
 * named the output folder. */
gboolean rls_launcher_rank_find(RlsLauncherRank *self, char **command, gboolean has_output);

/* Whether the word of a command is an option by which torchrun's hosts find each other, and so may change
 * when the same job runs again. */
gboolean rls_is_rendezvous_option(const char *word);
