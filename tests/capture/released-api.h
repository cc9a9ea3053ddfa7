/* The functions of the first release. Declaring them again fails to compile if one has changed. */
#include "rlscope.h"

/* NOLINTBEGIN(readability-redundant-declaration) */
int rlscope_push_operation(const char *operation);
int rlscope_pop_operation(void);
int rlscope_push_category(const char *category);
int rlscope_pop_category(void);
int rlscope_add_library(const char *pattern, const char *category);
int rlscope_record_event(const char *category, int64_t start_us, int64_t duration_us, const char *name);
int rlscope_report_progress(int64_t steps, int64_t total_steps);
int rlscope_set_phase(const char *phase);
int rlscope_add_metadata(const char *key, const char *value);
int rlscope_set_metadata(const char *directory, const char *process_name, const char *machine_name,
                         const char *phase_name);
int rlscope_disable_tracing(void);
int rlscope_enable_tracing(void);
int rlscope_is_enabled(int *enabled);
int rlscope_async_dump(void);
int rlscope_await_dump(void);
int rlscope_print(void);
int rlscope_record_overhead_event(const char *overhead_type, int count);
int rlscope_record_overhead_event_for_operation(const char *overhead_type, const char *operation, int count);
int rlscope_setup(void);
int rlscope_start_pass(void);
int rlscope_end_pass(void);
int rlscope_has_next_pass(int *has_next_pass);
int rlscope_set_max_operations(const char *operation, int count);
int rlscope_disable_gpu_hw(void);
/* NOLINTEND(readability-redundant-declaration) */
