/* Tells rls-top how this host's part of the job is doing, and watches it for a hang. */
#pragma once

#include "capture/collector/host-watch.h"
#include "capture/collector/live-process.h"

typedef struct RlsLive RlsLive;

/* Borrows both. What it writes or removes reaches the disk with the next sync of the run's folder. */
RlsLive *rls_live_new(const RlsCollectedRun *run, RlsHostWatch *watch);
/* After the run's folder. */
void rls_live_free(RlsLive *self);

/* Its files are there only while the job runs. */
void rls_live_set_running(RlsLive *self, gboolean is_running);
/* At least twice a second, once the rings have been emptied. processes holds RlsLiveProcess. */
void rls_live_tick(RlsLive *self, const GArray *processes);
/* Whether somebody has just begun to watch, and should not have to wait for the next tick. */
gboolean rls_live_is_awaited(RlsLive *self);
void rls_live_publish(RlsLive *self, const GArray *processes);
