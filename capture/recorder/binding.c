/* The functions of binding.h that name things. Those that record are in api.c, and the rest with their state.
 */
#include <string.h>

#include "capture/recorder/connection.h"
#include "capture/recorder/definitions.h"
#include "capture/recorder/lock.h"
#include "capture/recorder/sampler.h"

const char *rlscope_binding_name_mode(RlsMode mode)
{
    return rls_mode_get_name(mode);
}

RlsMode rlscope_binding_parse_mode(const char *name)
{
    RlsMode mode = RLS_MODE_TRACE;
    while (mode != RLS_MODE_NONE && strcmp(name, rls_mode_get_name(mode)) != 0)
        mode--;
    return mode;
}

void rlscope_binding_note(RlsNote note)
{
    rls_connection_note(note, 1);
}

void rlscope_binding_change_note(RlsNote note, int64_t change)
{
    rls_connection_note(note, (uint64_t)change);
}

uint32_t rlscope_binding_label_operation(const char *name)
{
    return rls_label_intern(RLS_KIND_OPERATION, "", name);
}

uint32_t rlscope_binding_label_collective(uint32_t operation, const char *description)
{
    return rls_label_intern(RLS_KIND_OPERATION, description, rls_label_get(operation)->name);
}

uint32_t rlscope_binding_label_task_operation(uint32_t operation, uint32_t parent)
{
    return rls_label_intern(RLS_KIND_TASK_OPERATION, rls_label_get(parent)->name,
                            rls_label_get(operation)->name);
}

uint32_t rlscope_binding_label_call(const char *category, const char *name)
{
    return rls_label_intern(RLS_KIND_CALL, category, name);
}

const char *rlscope_binding_get_name(uint32_t label)
{
    return rls_label_get(label)->name;
}

const char *rlscope_binding_get_category(uint32_t label)
{
    return rls_label_get(label)->category;
}

uint32_t rlscope_binding_categorise(const void *code)
{
    return rls_definitions_categorise((uintptr_t)code);
}

void rlscope_binding_claim_library(const void *code, const char *category)
{
    rls_definitions_add_rule(rlscope_binding_label_call(category, ""), (uintptr_t)code, "");
}

void rlscope_binding_yield_signal(int number)
{
    RLS_LOCKED;
    rls_sampler_yield_signal(number);
}
