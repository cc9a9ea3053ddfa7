/* Where every thread of a process stands at this moment. */
#pragma once

#include "capture/collector/live-process.h"

/* Of Rls__Trace__ThreadState, whose stacks get their numbers in stacks. */
GPtrArray *rls_thread_states_read(const RlsLiveProcess *process, RlsStackTable *stacks);
