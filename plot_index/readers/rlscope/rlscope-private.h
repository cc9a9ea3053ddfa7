/* The files of RL-Scope itself. Each holds one protobuf message, whose kind only the file's name tells. */
#pragma once

#include <jansson.h>

#include "plot_index/readers/reader.h"

/* Whether name is "<kind>.trace_<N>.proto". */
gboolean rls_rlscope_is_file(const char *name, const char *kind);

/* What one event of each kind cost, in nanoseconds; 0 where that is not known. */
typedef struct {
    gint64 annotation_ns, native_call_ns, cuda_call_ns;
    json_t *cupti;
    const char *cupti_path;
    gboolean found;
} RlsRlscopeCosts;

/* Whether this is the name of one of the calibration files. */
gboolean rls_rlscope_costs_recognise(const char *name);
/* Reads those that root has. One that is damaged is rejected. */
void rls_rlscope_costs_load(RlsRlscopeCosts *self, const char *root, RlsSummary *summary);
gint64 rls_rlscope_costs_get_cupti(const RlsRlscopeCosts *self, const char *call, RlsSummary *summary);
void rls_rlscope_costs_clear(RlsRlscopeCosts *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RlsRlscopeCosts, rls_rlscope_costs_clear)

/* Whether this is the name of a file in process/<p>/phase/<ph>/. */
gboolean rls_rlscope_phase_recognise(const char *name);
/* Makes a part of unit's files, which are those of one such folder. costs may be NULL. */
gboolean rls_rlscope_phase_read(const RlsUnit *unit, const RlsRlscopeCosts *costs, GError **error);

gboolean rls_rlscope_read_utilization(const char *path, RlsSummary *summary, GError **error);
