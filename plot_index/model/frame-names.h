/* What a frame is called in a stack and in a sentence, and whose code it is. */
#pragma once

#include "plot_index/model/stacks.h"

/* One of the origins in vocabulary.h. main_file is the name, such as "<string>", under which Python runs a
 * program that has no file, or NULL. */
const char *rls_frame_get_origin(const RlsStackFrame *self, const char *main_file);
/* "function (file:line)" with the given line, or without one if that is 0. Native code is "function
 * (libfoo.so)" or "libfoo.so". */
const char *rls_frame_print(const RlsStackFrame *self, guint32 line, RlsSummary *summary);
/* Its function, after the module's name if it is a library's: "copy.deepcopy". */
const char *rls_frame_name(const RlsStackFrame *self, const char *origin, RlsSummary *summary);
/* Whether its name says nothing of the work: a private function, a decorator's wrapper, or a <lambda>. */
gboolean rls_frame_is_plumbing(const RlsStackFrame *self);
