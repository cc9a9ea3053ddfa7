/* Packs what rls-top shows of a host. */
#pragma once

#include "capture/collector/live-process.h"
#include "live.pb-c.h"

/* host has all but its processes, devices and stacks. The arrays hold RlsLiveProcess and RlsDeviceUse. */
GBytes *rls_live_state_pack(Rls__Live__Host host, const GArray *processes, const GArray *devices);
