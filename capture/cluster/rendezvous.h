/* The calls of rls-prof that record one job together, each for a task or a host.
 *
 * They meet in a shared folder and open no port. There is no leader: an action that must happen only once is
 * claimed by the first rank to reach it, which posts the result for the others. Each rank touches its files
 * about once a second as a heartbeat, so that the others can tell when it has died.
 *
 * Functions that say so take NULL, for an rls-prof that is alone. */
#pragma once

#include "capture/cluster/launcher-rank.h"
#include "capture/cluster/shared-dir.h"

typedef struct RlsRendezvous RlsRendezvous;

/* When to stop waiting for other ranks. */
typedef struct {
    gint64 patience_ns; /* a rank with no heartbeat for this long counts as dead */
    gboolean (*is_interrupted)(gpointer data);
    gpointer data;
} RlsWaitLimit;

/* parent is the output folder, or the one that will hold it. */
RlsRendezvous *rls_rendezvous_join(const RlsLauncherRank *rank, const char *parent, RlsWaitLimit limit,
                                   GError **error);
void rls_rendezvous_leave(RlsRendezvous *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsRendezvous, rls_rendezvous_leave)
const RlsLauncherRank *rls_rendezvous_get_rank(const RlsRendezvous *self);

/* Whether a launch other than self, which may be NULL, is recording in the folder. */
gboolean rls_rendezvous_has_other_launch(const RlsRendezvous *self, const char *parent, RlsWaitLimit limit);

/* Something that one rank does for all: its name, and the number of the attempt that it belongs to. */
typedef struct {
    const char *name;
    guint attempt;
} RlsSharedAction;

/* TRUE for exactly one rank, and for NULL. */
gboolean rls_rendezvous_claim(RlsRendezvous *self, RlsSharedAction action);
/* Whether the latest claim failed, with a warning, as the folder is full or the like. No rank may have the
 * action then, and it is not waited for. */
gboolean rls_rendezvous_cannot_write(const RlsRendezvous *self);
/* Ends a claimed action. Does nothing for NULL. A NULL result lets another rank claim the action. */
void rls_rendezvous_post(RlsRendezvous *self, RlsSharedAction action, const json_t *result);
/* NULL if nothing has been posted. */
json_t *rls_rendezvous_read(const RlsRendezvous *self, RlsSharedAction action);
/* Waits for the result. NULL if the rank that claimed the action has died, or this rls-prof is interrupted.
 */
json_t *rls_rendezvous_await(RlsRendezvous *self, RlsSharedAction action);

/* Says how this rank's part of the attempt ended. Returns whether all ranks have now done so. */
gboolean rls_rendezvous_report(RlsRendezvous *self, guint attempt, const json_t *report);
/* Waits for every report that can still come. Gives an array with one for each rank that joined, in which
 * those that died have only "task"; or NULL if this rls-prof is interrupted first. */
json_t *rls_rendezvous_gather(RlsRendezvous *self, guint attempt);
