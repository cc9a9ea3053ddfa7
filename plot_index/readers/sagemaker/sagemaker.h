/* What SageMaker Debugger says in the names of its files and folders. */
#pragma once

#include "plot_index/model/summary.h"

/* The host in a node id, "<pid>-<host>". NULL for an id of another form. */
const char *rls_sagemaker_get_host(const char *node);
/* Sets the machine from a node id, and names the process after the tool and the pid. */
void rls_sagemaker_set_node(RlsPart *part, RlsSummary *summary, const char *tool, const char *node);
/* If the part's file holds the Python statistics of some steps, gives it their node, phase and bounds. */
void rls_sagemaker_place_profile(RlsPart *part, RlsSummary *summary);

/* The folder of one step's TensorFlow trace, if path lies in one; else NULL. */
char *rls_sagemaker_dup_step_folder(const char *path);
/* Reads "<node>_<start>_<end>.metadata". The caller frees the node. NULL for any other name. */
char *rls_sagemaker_parse_metadata(const char *name, gint64 *start_ns);
