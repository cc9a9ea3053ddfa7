#include "capture/collector/remote-stacks.h"

#include "capture/collector/native-stacks.h"

#define NATIVE_WORDS 1024
#define WHOLE_NATIVE_WORDS 8192
#define MAX_KNOWN 16384
#define MAX_WAITS 1024
#define TRIES 4
#define HASH_FACTOR G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)

typedef struct {
    RlsPythonFrame frame;
    guint32 freed;
    RlsSampledPlace *place; /* NULL if it is not shown */
} Known;

struct RlsRemoteStacks {
    RlsCodeMap *code;
    const _Atomic uint32_t *freed_code;
    GHashTable *known; /* a set of Known. Without freed_code, only of the stack at hand */
    GHashTable *waits; /* see hash_wait(), to the stack */
};

/* Large, and needed for one reading at a time. */
static RlsPythonStack readings[2];

static guint hash_frame(gconstpointer data)
{
    const RlsPythonFrame *frame = data;
    return (guint)(frame->code >> 4) * 31 + (guint)frame->offset;
}

static gboolean are_same_frame(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(RlsPythonFrame)) == 0;
}

static void known_free(gpointer data)
{
    rls_place_unref(((Known *)data)->place);
    g_free(data);
}

RlsRemoteStacks *rls_remote_stacks_new(RlsCodeMap *code, const _Atomic uint32_t *freed_code)
{
    RlsRemoteStacks self = {code, freed_code,
                            g_hash_table_new_full(hash_frame, are_same_frame, known_free, NULL),
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    return g_memdup2(&self, sizeof self);
}

void rls_remote_stacks_free(RlsRemoteStacks *self)
{
    g_hash_table_unref(self->known);
    g_hash_table_unref(self->waits);
    g_free(self);
}

static gboolean walk(const RlsRemoteStacks *self, RlsPythonStack *python, guint64 state)
{
    return rls_python_stack_read(python, &self->code->interpreter, rls_code_map_get_memory(self->code),
                                 state);
}

static guint32 count_freed(const RlsRemoteStacks *self, guint64 code)
{
    return self->freed_code ? self->freed_code[rls_code_get_class(code)] : 0;
}

static gboolean name_frame(RlsRemoteStacks *self, RlsPythonStack *python, guint index)
{
    RlsPythonFrame frame = python->frames[index];
    guint32 freed = count_freed(self, frame.code);
    const Known *known = g_hash_table_lookup(self->known, &frame);
    RlsPythonPlace place;
    if (known && known->freed == freed)
        return TRUE;
    if (!rls_python_place_read(&place, &self->code->interpreter, rls_code_map_get_memory(self->code), python,
                               index))
        return FALSE;
    g_hash_table_add(self->known,
                     g_memdup2(&(Known){frame, freed, rls_place_new_python(&place)}, sizeof *known));
    return TRUE;
}

/* Makes the frames known, from this one outwards. The innermost code is the likeliest to be freed soon. */
static gboolean name_frames(RlsRemoteStacks *self, RlsPythonStack *python, guint innermost)
{
    if (!self->freed_code || g_hash_table_size(self->known) > MAX_KNOWN)
        g_hash_table_remove_all(self->known);
    for (guint i = innermost; i < python->count; i++)
        if (!name_frame(self, python, i))
            return FALSE;
    return TRUE;
}

static GPtrArray *gather_frames(const RlsRemoteStacks *self, const RlsPythonStack *python, guint innermost)
{
    RlsSampledPlace *places[RLS_MAX_FRAMES] = {0};
    for (guint i = innermost; i < python->count; i++)
        places[i] = ((const Known *)g_hash_table_lookup(self->known, &python->frames[i]))->place;
    GPtrArray *stack = rls_call_stack_new();
    rls_call_stack_push_python(stack, places, python->count, python->has_gap);
    return stack;
}

static gpointer hash_wait(const RlsPythonStack *python, const RlsThreadWait *wait)
{
    guint64 hash = (wait->address * HASH_FACTOR + wait->stack_pointer) * HASH_FACTOR + wait->cause;
    for (guint i = 0; i < python->count; i++)
        hash = ((hash ^ hash >> 32 ^ python->frames[i].code) * HASH_FACTOR + python->frames[i].offset) *
               HASH_FACTOR;
    return GSIZE_TO_POINTER(hash);
}

/* A short wait is often over before it has been read. It still counts if the system call and every frame's
 * instruction are those of an earlier wait that did stand still. */
GPtrArray *rls_remote_stacks_read_waiting(RlsRemoteStacks *self, guint64 state, const RlsThreadWait *wait,
                                          RlsThreadTurns turns)
{
    static guint64 words[WHOLE_NATIVE_WORDS];
    RlsCodeMap *code = self->code;
    RlsPythonStack *python = readings;
    python->count = python->has_gap = 0;
    if (state && !walk(self, python, state))
        return NULL;
    gsize wanted = code->interpreter.runtime ? NATIVE_WORDS : WHOLE_NATIVE_WORDS;
    gsize count =
        wait->address && wait->cause != RLS__TRACE__WAITS__CAUSE__GIL
            ? rls_code_map_read_some(code, wait->stack_pointer, words, wanted * sizeof *words) / sizeof *words
            : 0;
    /* Naming what is new takes long, and the thread must have stood still for that too. */
    if (!name_frames(self, python, 0) || rls_thread_read_turns(turns.file) != turns.count) {
        GPtrArray *earlier = python->count ? g_hash_table_lookup(self->waits, hash_wait(python, wait)) : NULL;
        return earlier ? g_ptr_array_ref(earlier) : NULL;
    }
    GPtrArray *stack = gather_frames(self, python, 0);
    RlsNativeStack native;
    if (count) {
        rls_unwind_waiting(code, wait->address, wait->stack_pointer, words, count, &native);
        rls_call_stack_push_native(stack, code, &native);
    }
    if (g_hash_table_size(self->waits) == MAX_WAITS)
        g_hash_table_remove_all(self->waits);
    g_hash_table_insert(self->waits, hash_wait(python, wait), g_ptr_array_ref(stack));
    return stack;
}

/* How many of the first's innermost frames are in doubt. The innermost of all may have moved on by some
 * lines. */
static guint count_doubted(const RlsPythonStack *first, const RlsPythonStack *second)
{
    guint i = first->count, j = second->count;
    for (; i && j && are_same_frame(&first->frames[i - 1], &second->frames[j - 1]); i--)
        j--;
    return i && j && first->frames[i - 1].code == second->frames[j - 1].code ? i - 1 : i;
}

static gboolean walk_running(const RlsRemoteStacks *self, RlsPythonStack *python, guint64 state)
{
    for (guint tries = 0; tries < TRIES; tries++)
        if (walk(self, python, state))
            return TRUE;
    return FALSE;
}

/* Code from exec() or eval(), or a module's body, is freed as soon as it returns. */
static gboolean is_passing(const RlsRemoteStacks *self, const RlsPythonFrame *frame)
{
    const Known *known = g_hash_table_lookup(self->known, frame);
    const RlsSampledPlace *place = known ? known->place : NULL;
    return place && (g_str_equal(place->function, "<module>") ||
                     (*place->file == '<' && !g_str_has_prefix(place->file, "<frozen ")));
}

/* Other code may have had its address by the time that it was named, unless it is still on the stack. Returns
 * how many of the innermost frames are in doubt then. */
static guint doubt_passing_code(RlsRemoteStacks *self, guint64 state, guint doubted)
{
    guint count = readings->count, gone = 0;
    for (guint i = doubted; i + 1 < count; i++) {
        if (!is_passing(self, &readings->frames[i]))
            continue;
        if (!gone)
            gone =
                1 + (walk_running(self, &readings[1], state) ? count_doubted(readings, &readings[1]) : count);
        doubted = i + 1 < gone ? i + 1 : doubted;
    }
    return doubted;
}

/* Trying again until two readings agree would favour the calls that last long. So the first that is whole
 * stands, and loses the frames that the next does not bear out. */
GPtrArray *rls_remote_stacks_read_running(RlsRemoteStacks *self, guint64 state)
{
    if (!walk_running(self, readings, state) || !walk_running(self, &readings[1], state))
        return NULL;
    guint doubted = count_doubted(readings, &readings[1]);
    if ((doubted && doubted == readings->count) || !name_frames(self, readings, doubted))
        return NULL;
    doubted = doubt_passing_code(self, state, doubted);
    GPtrArray *stack = gather_frames(self, readings, doubted);
    if (doubted || !stack->len)
        rls_call_stack_push(stack,
                            rls_place_get_remark(doubted ? RLS_REMARK_UNREAD : RLS_REMARK_INTERPRETER));
    return stack;
}
