/* This process's link to its collector: the memory that they share, and the requests that go with it.
 * Functions need the lock unless they say otherwise. Those that return int give 0 or an errno value. */
#pragma once

#include "capture/channel/layout.h"

/* NULL until the first connection. An area keeps its address when a later connection replaces it, so other
 * threads and signal handlers can go on using it meanwhile. */
extern RlsProcessArea *_Atomic rls_connection_area;
/* Changes with every connection, and at a fork. A thread's area belongs to one generation. */
extern _Atomic uint32_t rls_connection_generation;

/* Notes where the collector is, and how to start one. This is the last use of the environment, which another
 * thread may change later. */
int rls_connection_prepare(const char *directory);
/* Sends a new area, to a collector that it starts if there is none. */
int rls_connection_open(const RlsGreeting *greeting);
/* Nothing is sent from now on. */
void rls_connection_close(void);
/* Sends a new area for a thread, at the address that *area has or else at a new one. */
int rls_connection_add_thread(RlsThreadArea **area);

void rls_connection_define(RlsRecordHead head, const void *payload, size_t size);
/* Waits for room as below. Returns false if the record was dropped. */
bool rls_connection_control(RlsControlKind kind, const void *payload, size_t size);
/* Has the collector empty the rings now. */
void rls_connection_wake(void);
/* Has it write everything. Returns a ticket to wait with. */
uint32_t rls_connection_request_flush(void);

/* These need no lock. */

/* Safe in a signal handler. */
void rls_connection_note(RlsNote note, uint64_t count);
/* Whether the collector has read from the area at all. */
bool rls_connection_is_served(void);
/* Whether it has died, or let go of this process. */
bool rls_connection_is_lost(void);
/* After a wake: waits until the ring has room for that many words. A collector that makes the job wait for a
 * second is not waited for again until it has shown life. */
bool rls_connection_await_room(RlsRing ring, size_t words);
/* Gives the errno value of any loss on disk, or ETIMEDOUT. */
int rls_connection_await_flush(uint32_t ticket);
/* Waits until the collector has named the process and made its file, for a moment at most. */
void rls_connection_await_service(void);
