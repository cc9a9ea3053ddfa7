/* A format that rls-index understands. To add one, write a file anywhere under readers/ that defines an
 * RlsReader, add its name to READERS in reader.c, and describe it in docs/formats.md.
 *
 * A reader fills a summary, directly or by passing events through analysis/timeline.h. It runs on any
 * thread, prints nothing and keeps no state between calls. */
#pragma once

#include "plot_index/model/summary.h"
#include "plot_index/source/source.h"

/* Raise this when a change makes any reader give other results: indexes then read their files again. */
#define RLS_READER_REVISION 13

/* The kinds of problem of a file that is sound but empty. */
#define RLS_PROBLEM_NO_INTERVALS "no-intervals"
#define RLS_PROBLEM_NO_SAMPLES "no-samples"

/* The name of an event that has none. */
#define RLS_UNNAMED "(unnamed)"

#define RLS_HEAD_SIZE 8192

/* The start of a file, inflated and without a UTF-8 byte-order mark. */
typedef struct {
    const char *name; /* without folders and without ".gz" */
    const char *data; /* followed by a NUL */
    gsize size;       /* less than RLS_HEAD_SIZE only if that is the whole file */
    const char *path; /* for a format that cannot be told by its start */
} RlsHead;

/* Files that are read, and refreshed, together. */
typedef struct {
    const char *const *paths; /* absolute, in natural order, NULL-terminated, at least one */
    RlsSummary *summary;
    gsize memory; /* the bytes that sorting may use before it spills to disk */
    /* From a path to GBytes: what the reader left there to go on from, when it last read the file. It may
     * change them. NULL if none are kept. */
    GHashTable *checkpoints;
} RlsUnit;

typedef struct {
    const char *name;
    gboolean (*recognise)(const RlsHead *head);
    /* Files for which this gives one folder form a unit. NULL: each file is its own. */
    char *(*dup_folder)(const char *path);
    /* FALSE discards the unit's parts. RLS_ERROR_EMPTY means that the file was no trace after all. */
    gboolean (*read)(const RlsUnit *unit, GError **error);
    /* Another file that is read in this one's place, if there is one now. May be NULL. */
    char *(*dup_substitute)(const char *path);
} RlsReader;

/* NULL with no error: the file is no trace, or has a substitute. */
const RlsReader *rls_reader_recognise(const char *path, GError **error);
/* These two give NULL if there is none. */
char *rls_reader_dup_substitute(const char *path);
const RlsReader *rls_reader_find(const char *name);
/* Calls read, and fails too if the files passed a limit. */
gboolean rls_reader_read(const RlsReader *self, const RlsUnit *unit, GError **error);

/* Whether the head is that of a JSON object that seems to have this key, at any depth. */
gboolean rls_head_has_key(const RlsHead *head, const char *key);

typedef gboolean (*RlsFileFunc)(const char *path, RlsSummary *summary, gpointer data, GError **error);
/* Reads a unit's files one by one, rejecting those that fail. Returns TRUE. */
gboolean rls_unit_read_each(const RlsUnit *unit, RlsFileFunc read_file, gpointer data);
