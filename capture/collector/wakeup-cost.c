#include "capture/collector/wakeup-cost.h"

/* The clocks also part on a busy machine, and by what a hypervisor takes. */
#define MAX_WAKEUP_NS 30000
/* Where waits are rarer than this, waking is at most 1% of the work, and is lost in the noise of ticks. */
#define MAX_WORK_PER_WAIT_NS (100 * MAX_WAKEUP_NS)
#define LEAST_WAITS 1000

void rls_wakeup_cost_update(RlsWakeupCost *self, int64_t cpu_ns, int64_t ticked_ns, int64_t waits)
{
    int64_t worked_ns = cpu_ns - self->cpu_ns;
    if (self->cpu_ns && worked_ns < waits * MAX_WORK_PER_WAIT_NS) {
        self->waits += waits;
        self->unseen_ns += worked_ns - (ticked_ns - self->ticked_ns);
    }
    self->cpu_ns = cpu_ns;
    self->ticked_ns = ticked_ns;
    int64_t each_ns = self->waits >= LEAST_WAITS && self->unseen_ns > 0 ? self->unseen_ns / self->waits : 0;
    self->each_ns = each_ns < MAX_WAKEUP_NS ? each_ns : MAX_WAKEUP_NS;
}
