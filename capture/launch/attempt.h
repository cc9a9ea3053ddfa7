/* One try at one run: the command, its window and its record, alone or in a team. */
#pragma once

#include "capture/launch/series.h"

typedef struct {
    const RlsConfig *config;
    int repetition;
    const char *folder;
    guint number; /* counts the series' attempts from 1, alike in the whole team */
    gboolean is_last, may_retry;

    RlsOutcome outcome; /* of this rls-prof's command */
    gboolean recorded;  /* its window was recorded whole, whatever the command did afterwards */
    gboolean succeeded; /* in all tasks */
    gboolean repeats;   /* it failed and was set aside, to be tried again */
    gboolean speaks;    /* this rls-prof wrote the final record, and so speaks for the team from here on */
    gboolean blamed;    /* its command was the first to fail */
    gboolean concluded;
} RlsAttempt;

/* Fills the second group of fields. */
void rls_attempt_run(RlsAttempt *self, const RlsSeries *series);
