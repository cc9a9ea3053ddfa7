/* Brings an index of an earlier format version up to RLS_INDEX_VERSION. */
#pragma once

#include "plot_index/store/db.h"

/* Runs inside the caller's transaction, so that an upgrade happens wholly or not at all. */
void rls_upgrade_run(RlsDb *db, gint64 version);
