/* What makes a sampler the only one of its host in a run: it follows all the tasks there, on the run's clock.
 */
#pragma once

#include <poll.h>

#include "capture/utilization/limits.h"
#include "capture/utilization/tree.h"

typedef struct RlsShare RlsShare;

/* folder is the run's. NULL while another sampler serves this host. */
RlsShare *rls_share_claim(const char *folder);
void rls_share_free(RlsShare *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsShare, rls_share_free)

gint64 rls_share_get_shift(const RlsShare *self);
/* Makes roots of the processes that have arrived since the last call, and widens the limits to theirs. */
void rls_share_admit(RlsShare *self, RlsTree *tree, RlsLimits *limits);
/* The window is in the environment where no rls-prof starts and stops the sampler. FALSE if it is over, or if
 * the roots end or stop becomes ready before it opens. */
gboolean rls_share_await_window(RlsShare *self, RlsTree *tree, RlsLimits *limits, struct pollfd *stop);
gboolean rls_share_is_past_window(const RlsShare *self);
