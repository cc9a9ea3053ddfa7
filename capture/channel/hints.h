/* Hints for the code that runs at each call of a job. The job's own work evicts that code and its data from
 * the caches between calls, so their cost is the number of lines and pages that they span. The processor
 * has forgotten their branches too, so the usual way takes none: its conditions are marked one by one, or are
 * joined by & and |. Its loads then miss the caches together, and not in turn. */
#pragma once

#define RLS_LIKELY(CONDITION) __builtin_expect(!!(CONDITION), 1)
#define RLS_UNLIKELY(CONDITION) __builtin_expect(!!(CONDITION), 0)

/* For a function that the usual way through its caller does not reach. */
#define RLS_RARE __attribute__((cold, noinline))
/* For the variables that every call reads, which then share a page. */
#define RLS_HOT_DATA __attribute__((section(".data.hot")))
