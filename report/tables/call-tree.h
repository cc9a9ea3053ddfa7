/* The stacks of one thread, merged into a tree of calls: what a flame graph is made from. */
#pragma once

#include <glib.h>

typedef enum {
    RLS_CALL_OPERATION,
    RLS_CALL_OWN,
    RLS_CALL_LIBRARY, /* Python that is not the user's own */
    RLS_CALL_NATIVE,  /* file is the library, and function may be "" */
    RLS_CALL_REMARK,  /* no code: name is a remark in brackets */
    RLS_CALL_WAIT,    /* name is the cause */
    RLS_N_CALL_KINDS,
} RlsCallKind;

/* As tables spell them. */
extern const char *const rls_call_kinds[RLS_N_CALL_KINDS];

/* The texts are never NULL, and outlive the tree. Equal texts are one pointer. */
typedef struct {
    RlsCallKind kind;
    const char *name; /* as a sentence calls it, such as "copy.deepcopy" */
    const char *function, *file;
    guint32 line, line_hash; /* 0 where they are not known */
} RlsCallPlace;

/* The caller of the operations. It has no place. */
#define RLS_CALL_ROOT 0

typedef struct {
    guint caller; /* less than the node's own number */
    guint place;  /* in the tree's places */
} RlsCallNode;

/* Time in a node itself, not in what it calls. */
typedef struct {
    guint node;
    const char *category;
    double ns;
} RlsCallTime;

/* The same in one slice of time. It decides nothing about the tree, but follows its node through folding. */
typedef struct {
    RlsCallTime time;
    gint64 slice;
} RlsSliceTime;

typedef struct {
    GArray *nodes, *times; /* RlsCallNode, RlsCallTime */
    GPtrArray *places;     /* RlsCallPlace */
    GHashTable *node_numbers, *place_numbers;
    GArray *history; /* RlsSliceTime */
} RlsCallTree;

RlsCallTree *rls_call_tree_new(void);
void rls_call_tree_free(RlsCallTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsCallTree, rls_call_tree_free)

/* The number of the place. Equal places have one number. */
guint rls_call_tree_add_place(RlsCallTree *self, const RlsCallPlace *place);
/* The number of the node in which caller calls the place of that number. Equal calls have one number. */
guint rls_call_tree_push(RlsCallTree *self, guint caller, guint place);
/* Equal categories are one pointer. */
void rls_call_tree_add_time(RlsCallTree *self, guint node, const char *category, double ns);

const RlsCallNode *rls_call_tree_get_node(const RlsCallTree *self, guint node);
/* NULL for the root. */
const RlsCallPlace *rls_call_tree_get_place(const RlsCallTree *self, guint node);
/* The time of each node, with what it calls. The caller frees the array. */
double *rls_call_tree_add_up(const RlsCallTree *self);

/* One box of a flame graph. */
typedef struct {
    const RlsCallPlace *place;
    guint depth;          /* 0 for an operation */
    const char *category; /* the one that has most of its time, apart from ready_ns */
    double ns, self_ns;
    double ready_ns; /* the part of ns in which the thread waited for a core */
} RlsCall;

/* An RlsCall for each operation, and for each node above max_depth that has at least that share of the time.
 * Each comes before what it calls, code before waits, and longer before shorter. The caller frees the array.
 *
 * places has room for each node, and is set to its place in the array, else to that of its nearest caller
 * there, else to G_MAXUINT. */
GArray *rls_call_tree_list(const RlsCallTree *self, double least_share, guint max_depth, guint *places);
