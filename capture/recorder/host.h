/* This process's host, as one of several that record one run. */
#pragma once

/* Needs the lock, and must precede rls_clock_init(). Sets rls_clock_shift_ns, and has the host's utilisation
 * sampler follow this process. Does nothing unless rls-prof expects several hosts. */
void rls_host_arrive(const char *directory);
