/* The collector's main loop. It takes requests from the socket, empties the processes' rings twice a second
 * and when asked, and notices their ends. */
#pragma once

#include "capture/collector/live.h"

/* Returns once no process records and no command of an rls-prof lives, with everything on disk. notify is the
 * eventfd that the run's folder and the watch write to. */
void rls_server_run(const RlsCollectedRun *run, RlsHostWatch *watch, RlsLive *live, int listener, int notify);
