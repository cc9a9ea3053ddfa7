#include "capture/collector/native-stacks.h"

#include "capture/collector/symbols.h"
#include "common/source-files.h"

static const RlsLibrary *get_library(const RlsCodeMap *code, const RlsNativeStack *native, guint index)
{
    return rls_libraries_find(&code->libraries, native->addresses[index]);
}

/* Frames without symbols that follow each other in one library show as one. */
static void push_frame(GPtrArray *stack, RlsCodeMap *code, const RlsNativeStack *native, guint index)
{
    const RlsLibrary *library = get_library(code, native, index);
    if (!library)
        return;
    gboolean wants_line = !code->interpreter.runtime && library->kind == RLS_LIBRARY_OWNED;
    RlsSampledPlace *place = rls_symbols_find_place(library, native->addresses[index], code->pid, wants_line);
    const RlsSampledPlace *caller = stack->len ? stack->pdata[stack->len - 1] : NULL;
    if (!stack->len && g_strcmp0(place->function, "_start") == 0)
        return;
    if (place->function || !caller || g_strcmp0(caller->file, place->file) != 0)
        rls_call_stack_push(stack, place);
}

/* What rls itself calls counts as the time of rls's caller. */
static guint find_innermost_shown(const RlsCodeMap *code, const RlsNativeStack *native)
{
    guint end = native->count;
    for (; end > 0; end--) {
        const RlsLibrary *library = get_library(code, native, end - 1);
        if (library && rls_source_is_rls(library->path))
            break;
    }
    return end;
}

static void push_under_python(GPtrArray *stack, RlsCodeMap *code, const RlsNativeStack *native,
                              guint innermost)
{
    const RlsLibrary *interpreter = rls_libraries_find_below(&code->libraries, code->interpreter.code_type);
    guint end = native->count;
    const RlsLibrary *owner = end > innermost ? get_library(code, native, end - 1) : NULL;
    if (owner && owner->kind == RLS_LIBRARY_OWNED) {
        end--;
        if (!interpreter || !g_str_equal(owner->path, interpreter->path))
            push_frame(stack, code, native, end);
    }
    /* A BLAS that is called through another library, or through a pool of threads, is named too. */
    const RlsLibrary *before = NULL;
    while (end-- > innermost) {
        const RlsLibrary *library = get_library(code, native, end);
        if (library != before && (!before || before->kind != RLS_LIBRARY_RUNTIME))
            push_frame(stack, code, native, end);
        before = library;
    }
}

void rls_call_stack_push_native(GPtrArray *stack, RlsCodeMap *code, const RlsNativeStack *native)
{
    guint innermost = find_innermost_shown(code, native);
    if (code->interpreter.runtime) {
        push_under_python(stack, code, native, innermost);
        return;
    }
    if (native->count && !native->is_whole)
        rls_call_stack_push(stack, rls_place_get_remark(RLS_REMARK_LEFT_OUT));
    for (guint i = native->count; i-- > innermost;) {
        const RlsLibrary *library = get_library(code, native, i);
        if (stack->len || i == innermost || (library && library->kind != RLS_LIBRARY_RUNTIME))
            push_frame(stack, code, native, i);
    }
}
