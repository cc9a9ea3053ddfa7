/* Works out which parts make a run, and what each is called. docs/model.md has the rules.
 *
 * Nothing here is stored with a part: adding one file can rename another's run. */
#pragma once

#include "plot_index/model/summary.h"
#include "plot_index/runs/names.h"

typedef struct RlsRun RlsRun;

/* A part, as far as its place depends on it. */
typedef struct {
    gint64 id;
    const char *path, *status;
    RlsGrade grade;
    RlsPlace place;
    gint64 rank, pid, start_ns, end_ns;
    const char *machine, *process, *phase; /* never NULL; the last two may be changed to tell parts apart */
    const char *stated_run;                /* see RlsPart */
    gboolean shown;
} RlsMember;

struct RlsRun {
    RlsName name, workload;
    const char *config, *status;
    gint64 repetition;
    const char *folder;
    const char *family; /* the same for runs that differ only in config and repetition; NULL for a lone run */
    GPtrArray *members; /* RlsMember, in the order of the tables */
    GHashTable *metadata; /* text to text */
};

typedef struct RlsRuns RlsRuns;

RlsRuns *rls_runs_new(void);
void rls_runs_free(RlsRuns *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsRuns, rls_runs_free)

/* Both copy their texts. Members come in order of path. file is one of those that the metadata came from, and
 * a later value replaces an earlier one. */
void rls_runs_add_member(RlsRuns *self, const RlsMember *member);
void rls_runs_add_metadata(RlsRuns *self, const char *file, const char *key, const char *value);
/* The RlsRun of all that was added, by workload, config and repetition. They belong to self. */
const GPtrArray *rls_runs_assemble(RlsRuns *self);

/* Splits the RLS_PLACE_RANK members of one folder into runs: a GPtrArray of members for each, earliest first.
 */
GPtrArray *rls_members_cluster(GPtrArray *members);
/* Hides outranked members, names the windows of a process, and sorts. */
void rls_members_arrange(GPtrArray *members, GStringChunk *texts);
