/* What librlscope offers to the binding of a language, beyond rlscope.h. It changes with every release, so a
 * binding ships with its library. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "capture/channel/vocabulary.h"
#include "capture/cpython/interpreter.h"

/* What the process records at this moment. */
enum {
    RLS_RECORDS_PROGRESS = 1 << 0, /* in every mode */
    RLS_RECORDS_OPERATIONS = 1 << 1,
    RLS_RECORDS_CATEGORIES = 1 << 2,
    RLS_RECORDS_SAMPLES = 1 << 3,
    RLS_RECORDS_CALLS = 1 << 4, /* through the binding's hook */
    RLS_RECORDS_LOOP = 1 << 5,  /* operations are watched only to find the training loop */
    RLS_RECORDS_PAUSED = 1 << 6,
};

/* Of one stack of operations or categories. */
#define RLS_MAX_DEPTH 1024

/* An open operation of the calling thread. */
typedef uint32_t RlsSpanHandle;
#define RLS_NO_SPAN 0

#pragma GCC visibility push(default)

extern atomic_uint rlscope_binding_records;

RlsMode rlscope_binding_get_mode(void);
const char *rlscope_binding_name_mode(RlsMode mode);
/* RLS_MODE_NONE for any other text. */
RlsMode rlscope_binding_parse_mode(const char *name);
/* The caller frees these. NULL if the process has never recorded. */
char *rlscope_binding_dup_directory(void);
char *rlscope_binding_dup_process(void);

/* Gives EALREADY while recording or under rls-prof. NULL names are chosen here. */
int rlscope_binding_start(const char *directory, RlsMode mode, const char *process, const char *machine,
                          const char *phase);
/* Returns once the trace is complete. */
void rlscope_binding_stop(void);
/* Records the calling thread, and in a forked child the process, without waiting for its first event. */
void rlscope_binding_attach(void);
/* Samples the calling thread, which may never open an operation. Without this, the work of such a thread
 * counts as that of the library that started it. */
void rlscope_binding_adopt_thread(const char *name);
/* Under Yama, lets the collector see which system call a thread waits in. A process can admit only one other,
 * so this is for its very start, before the job can have made a choice of its own. */
void rlscope_binding_admit_collector(void);
/* From now on samples have Python stacks. get_state gives the thread's PyThreadState, and is called by a
 * signal handler. */
void rlscope_binding_set_interpreter(const RlsInterpreter *given, void *(*get_state)(void));
/* Each code object must then be reported here once it has been freed. */
void rlscope_binding_forget_code(const void *code);
/* In mode "trace", this is called once when a window opens, perhaps by a signal handler. It is to have
 * rlscope_binding_get_mode() called soon, which brings rlscope_binding_records up to date. */
void rlscope_binding_on_window(void (*opened)(void));
/* The job is about to set a handler for this signal, so the sampler must move to another. */
void rlscope_binding_yield_signal(int number);
/* Once a GPU plug-in is loaded, a SIGTERM that the job does not handle first waits for its records. */
void rlscope_binding_guard_sigterm(void);
/* These four fill in Standing of trace.proto. The first returns whether that makes a spare process record,
 * which is all that it does for RLS_DUTY_NONE. */
bool rlscope_binding_set_duty(RlsDuty duty, const char *title);
void rlscope_binding_mark_ready(bool is_ready);
void rlscope_binding_note_trainer(void);
void rlscope_binding_set_rank(uint32_t rank);
/* The message of the problem "rule-not-applied". It replaces the one before. */
void rlscope_binding_explain_unapplied_rules(const char *reasons);
/* All time in the first operation is a wait for work that the second has dispatched, perhaps with others. */
void rlscope_binding_describe_wait(uint32_t wait, uint32_t dispatcher);
void rlscope_binding_note(RlsNote note);
void rlscope_binding_change_note(RlsNote note, int64_t change);

/* Labels last as long as the process. A task's operation states its parent, or RLS_NO_LABEL, because tasks
 * interleave on their thread. */
uint32_t rlscope_binding_label_operation(const char *name);
uint32_t rlscope_binding_label_task_operation(uint32_t operation, uint32_t parent);
/* The same operation, with the description of the collective that it is: see Label in trace.proto. */
uint32_t rlscope_binding_label_collective(uint32_t operation, const char *description);
uint32_t rlscope_binding_label_call(const char *category, const char *name);
const char *rlscope_binding_get_name(uint32_t label);
const char *rlscope_binding_get_category(uint32_t label);
/* The label of the category of the library that holds this code. Slow. */
uint32_t rlscope_binding_categorise(const void *code);
/* Gives the library that holds this code a category, which patterns do not change. */
void rlscope_binding_claim_library(const void *code, const char *category);

/* The rest is for the calling thread, whose operations are in spans.h. */

/* Only a push that returned true is popped. */
bool rlscope_binding_push_category(uint32_t label);
void rlscope_binding_pop_category(void);
/* Ends the innermost category and begins another. */
void rlscope_binding_switch_category(uint32_t label);
/* The loop is at work, as when an operation that is not recorded begins or ends. */
void rlscope_binding_mark_loop(void);
void rlscope_binding_set_bookmark(uint32_t bookmark);
/* Withdraws all reports so far. The count is 0 at the first bookmark. The loop began at the second, if that
 * is set and earlier. */
void rlscope_binding_restart_steps(RlsStepUnit unit, uint32_t first_step, uint32_t loop_start);
/* As rlscope_report_progress(), for steps that the binding has counted. The program's own reports win. */
void rlscope_binding_report_steps(RlsStepUnit unit, int64_t steps, int64_t total_steps);
/* Adds to a counter, such as that of tokens, in the innermost operation. Also in mode "off". */
void rlscope_binding_count(const char *counter, int64_t amount);
/* Samples of Python and Native code count as this category, unless it is RLS_NO_LABEL. */
extern _Thread_local uint32_t rlscope_binding_category_override;

#pragma GCC visibility pop

static inline bool rls_records(unsigned what)
{
    return atomic_load_explicit(&rlscope_binding_records, memory_order_relaxed) & what;
}
