/* This host's files in RLS_LIVE_FOLDER. The writer of the run's folder does the work, at its next sync, so
 * no call here but the first waits for the disk. */
#pragma once

#include "capture/collector/run.h"
#include "common/live-file.h"

typedef struct RlsLiveFolder RlsLiveFolder;

RlsLiveFolder *rls_live_folder_new(const RlsCollectedRun *run);
/* After the run's folder. */
void rls_live_folder_free(RlsLiveFolder *self);

/* Without a job, the files are removed. */
void rls_live_folder_set_present(RlsLiveFolder *self, gboolean is_present);
/* Both take the message. A hang of NULL is over. */
void rls_live_folder_post_state(RlsLiveFolder *self, GBytes *message);
void rls_live_folder_post_hang(RlsLiveFolder *self, GBytes *message);

/* Whether somebody has made that wish within the last seconds. */
gboolean rls_live_folder_is_wished(RlsLiveFolder *self, RlsLiveWish wish);
/* The hang that another host has posted, or NULL. It is looked for only while this is being called. */
GBytes *rls_live_folder_dup_hang(RlsLiveFolder *self);
