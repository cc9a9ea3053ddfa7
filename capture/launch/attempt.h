/* One try at one run: the command, its window and its record, alone or with other ranks. */
#pragma once

#include "capture/launch/series.h"

typedef struct {
    const RlsConfig *config;
    int repetition;
    const char *folder;
    guint number; /* counts the series' attempts from 1, alike in all ranks */
    gboolean is_last, may_retry;

    RlsOutcome outcome;    /* of this rls-prof's command */
    gboolean recorded;     /* its window was recorded whole, whatever the command did afterwards */
    gboolean succeeded;    /* in all tasks */
    gboolean repeats;      /* it failed and was set aside, to be tried again */
    gboolean is_reporter;  /* this rls-prof wrote the final record, and prints for all ranks */
    gboolean failed_first; /* its command was the first of all ranks' to fail */
    gboolean concluded;    /* the final report was made while the command ran on */
} RlsAttempt;

/* Fills the second group of fields. */
void rls_attempt_run(RlsAttempt *self, const RlsRunSeries *series);
