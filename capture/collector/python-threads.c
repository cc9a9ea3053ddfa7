#include "capture/collector/python-threads.h"

#include "capture/collector/thread-info.h"

#define MAX_THREADS 4096
/* glibc's descriptor of a thread is smaller than this, and no two are so near. */
#define DESCRIPTOR_BYTES 4096

/* Python knows its threads by pthread_t, which is the address of a descriptor that the kernel knows too. */
GHashTable *rls_python_threads_find(RlsCodeMap *code, gsize known_count)
{
    static RlsPythonThread pythons[MAX_THREADS];
    GHashTable *states = g_hash_table_new(NULL, NULL);
    gsize count =
        rls_interpreter_list_threads(&code->interpreter, rls_code_map_get_memory(code), pythons, MAX_THREADS);
    if (count <= known_count)
        return states;
    g_autoptr(GHashTable) by_block = g_hash_table_new(NULL, NULL);
    for (RlsPythonThread *python = pythons; python < pythons + count; python++)
        g_hash_table_insert(by_block, GSIZE_TO_POINTER(python->id / DESCRIPTOR_BYTES), python);
    g_autoptr(GArray) tids = rls_thread_list(code->pid);
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        guint64 inside = rls_thread_locate_descriptor(tid);
        for (guint64 back = 0; inside && back < 2; back++) {
            const RlsPythonThread *python =
                g_hash_table_lookup(by_block, GSIZE_TO_POINTER(inside / DESCRIPTOR_BYTES - back));
            if (python && inside - python->id < DESCRIPTOR_BYTES)
                g_hash_table_insert(states, GINT_TO_POINTER(tid), GSIZE_TO_POINTER(python->state));
        }
    }
    return states;
}
