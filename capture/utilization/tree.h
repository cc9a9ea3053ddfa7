/* A process and its descendants, as /proc shows them. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct RlsTree RlsTree;

typedef struct {
    double cpu_seconds; /* used since the reading before, also by children that have come and gone */
    gint64 rss_bytes;
    gboolean root_is_visible; /* any root, be it a zombie */
    pid_t live_root;          /* one of them, or 0 */
} RlsTreeReading;

/* NULL if there is no such process. This one and its own children never count. */
RlsTree *rls_tree_new(pid_t root);
void rls_tree_free(RlsTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsTree, rls_tree_free)

/* Also follows this process and its descendants. FALSE if there is none. */
gboolean rls_tree_add_root(RlsTree *self, pid_t root);

/* A process that has been seen stays in the tree when its parent dies. */
RlsTreeReading rls_tree_read(RlsTree *self);
/* The pids, as pid_t, with those of processes that have come since the last reading. */
GArray *rls_tree_list(RlsTree *self);
/* Walks every page table, so it is slow. Negative if any process does not tell. */
gint64 rls_tree_read_pss(const RlsTree *self);

/* FALSE for a zombie too. */
gboolean rls_process_is_alive(pid_t pid);
