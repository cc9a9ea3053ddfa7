/* Tells the recorder what it needs to read this interpreter's stacks. */
#include <dlfcn.h>
#include <link.h>

#include "capture/python/core.h"

static void (*free_code)(PyObject *);

/* A new code object often gets the address of the last one, so the recorder must learn of each that goes. */
static void free_and_forget_code(PyObject *code)
{
    free_code(code);
    rlscope_binding_forget_code(code);
}

/* Every mode needs it for the stacks of a hang, which are named afresh each time. */
void rls_interpreter_expose(void)
{
    static bool is_exposed;
    RlsMode mode = rlscope_binding_get_mode();
    if (mode == RLS_MODE_NONE || (mode == RLS_MODE_SAMPLE ? free_code != NULL : is_exposed))
        return;
    char *runtime = dlsym(RTLD_DEFAULT, "_PyRuntime"), *code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    Dl_info library;
    const ElfW(Sym) *symbol = NULL;
    if (!runtime || !code_type || !dladdr1(runtime, &library, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return;
    is_exposed = true;
    if (mode == RLS_MODE_SAMPLE) {
        void (**dealloc)(PyObject *) = (void *)(code_type + RLS_TYPE_DEALLOC);
        free_code = *dealloc;
        *dealloc = free_and_forget_code;
    }
    RlsInterpreter interpreter = {strtoul(Py_GetVersion() + strlen("3."), NULL, 10), (uintptr_t)runtime,
                                  symbol->st_size, (uintptr_t)code_type, (uintptr_t)&PyUnicode_Type};
    rlscope_binding_set_interpreter(&interpreter, (void *(*)(void))PyGILState_GetThisThreadState);
}
