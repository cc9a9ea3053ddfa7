/* Runs rls-util-sampler beside a job. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* Call it with an RlsJobRunner in force. words are the program and its flags, without the job's pid. Gives
 * the sampler's pid, or 0 after a warning. */
pid_t rls_sampler_start(const char *const *words, pid_t job);
/* Has it take a last sample, and returns once it is gone. Does nothing for 0. */
void rls_sampler_stop(pid_t sampler);
/* For a shared one, which ends with the last task on this host: gives it a moment, in case that was ours. */
void rls_sampler_release(pid_t sampler);
