/* The calls of rls-prof that record one job together, each for a task or a host.
 *
 * They meet in a folder and open no port. None leads: whoever comes to a duty first claims it, and posts the
 * result for the others. Each touches its files about once a second, so that no one waits for the dead.
 *
 * Functions that say so take NULL, for an rls-prof that is alone. */
#pragma once

#include "capture/cluster/launcher-rank.h"
#include "capture/cluster/shared-dir.h"
#include "capture/launch/job.h"

typedef struct RlsTeam RlsTeam;

/* parent is the output folder, or the one that will hold it. */
RlsTeam *rls_team_join(const RlsSeat *seat, const char *parent, RlsJobs *jobs, gint64 patience_ns,
                       GError **error);
void rls_team_leave(RlsTeam *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsTeam, rls_team_leave)
const RlsSeat *rls_team_get_seat(const RlsTeam *self);

/* Whether a team other than self, which may be NULL, is at work in the folder. */
gboolean rls_team_has_rival(const RlsTeam *self, const char *parent, RlsJobs *jobs, gint64 patience_ns);

/* A duty has a name and the number of the attempt that it belongs to. */
typedef struct {
    const char *name;
    guint attempt;
} RlsDuty;

/* TRUE for one of the team, and for NULL. */
gboolean rls_team_claim(RlsTeam *self, RlsDuty duty);
/* Ends a claimed duty. Does nothing for NULL. A NULL result leaves the duty to whoever comes next. */
void rls_team_post(RlsTeam *self, RlsDuty duty, const json_t *result);
/* NULL if nothing has been posted. */
json_t *rls_team_read(const RlsTeam *self, RlsDuty duty);
/* NULL if the claimant has died, or this rls-prof is interrupted. */
json_t *rls_team_await(RlsTeam *self, RlsDuty duty);

/* Says how this one's part of the attempt ended. Returns whether all have now done so. */
gboolean rls_team_report(RlsTeam *self, guint attempt, const json_t *report);
/* Waits for every report that can still come. Gives an array with one for each who joined, in which the dead
 * have only "task"; or NULL if this rls-prof is interrupted first. */
json_t *rls_team_gather(RlsTeam *self, guint attempt);
