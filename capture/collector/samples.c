#include "capture/collector/samples.h"

#include "capture/collector/native-stacks.h"

#define SAMPLE_WORDS RLS_WORDS(offsetof(RlsSampleRecord, stack))

struct RlsSampleReader {
    GHashTable *places;    /* slot to RlsSampledPlace, or to NULL for one that is not shown */
    RlsStackRecord python; /* of the next sample */
    GPtrArray *stack;
};

RlsSampleReader *rls_sample_reader_new(void)
{
    RlsSampleReader *self = g_new0(RlsSampleReader, 1);
    self->places = g_hash_table_new_full(NULL, NULL, NULL, rls_place_unref);
    self->stack = rls_call_stack_new();
    return self;
}

void rls_sample_reader_free(RlsSampleReader *self)
{
    g_hash_table_unref(self->places);
    g_ptr_array_unref(self->stack);
    g_free(self);
}

void rls_sample_reader_define(RlsSampleReader *self, const RlsReadingRecord *record)
{
    if (record->head.kind == RLS_READING_STACK)
        self->python = record->stack;
    else
        g_hash_table_insert(self->places, GUINT_TO_POINTER(record->head.label % RLS_PLACE_SLOTS),
                            rls_place_new_python(&record->place.place));
}

static gboolean push_python(RlsSampleReader *self)
{
    const RlsRecordHead *head = &self->python.head;
    RlsSampledPlace *places[RLS_MAX_FRAMES];
    if (head->kind != RLS_READING_STACK || head->label > RLS_MAX_FRAMES)
        return FALSE;
    for (guint i = 0; i < head->label; i++)
        if (!g_hash_table_lookup_extended(self->places, GUINT_TO_POINTER(self->python.slots[i]), NULL,
                                          (gpointer *)&places[i]))
            return FALSE;
    rls_call_stack_push_python(self->stack, places, head->label, head->flags);
    return TRUE;
}

/* The flag is the whole interpreter's, and compiled code of another thread may be running beside the
 * collector. A collection is nobody's work in particular, so it is told apart even within a simulator. */
static guint32 choose_category(const RlsRecordHead *head, guint32 label)
{
    if (head->flags & RLS_READING_IS_COLLECTING && label == RLS_PYTHON_LABEL)
        return RLS_GC_LABEL;
    if (head->label != RLS_NO_LABEL && head->label != RLS_PYTHON_LABEL &&
        (label == RLS_PYTHON_LABEL || label == RLS_NATIVE_LABEL))
        return head->label;
    return head->flags & RLS_READING_IS_IN_KERNEL && label == RLS_PYTHON_LABEL ? RLS_SYSTEM_LABEL : label;
}

guint32 rls_sample_reader_read(RlsSampleReader *self, RlsCodeMap *code, const RlsSampleRecord *record,
                               const GPtrArray **stack)
{
    const RlsRecordHead *head = &record->reading.head;
    g_ptr_array_set_size(self->stack, 0);
    *stack = self->stack;
    if (head->flags & RLS_READING_IS_PAUSED)
        return RLS_UNTRACED_LABEL;
    RlsNativeStack native;
    guint32 label = choose_category(head, rls_unwind(code, record, head->words - SAMPLE_WORDS, &native));
    if (head->flags & RLS_READING_LACKS_STACK || (head->flags & RLS_READING_HAS_STACK && !push_python(self)))
        return label;
    if (label != RLS_GC_LABEL)
        rls_call_stack_push_native(self->stack, code, &native);
    if (!self->stack->len && code->interpreter.runtime)
        rls_call_stack_push(self->stack, rls_place_get_remark(RLS_REMARK_INTERPRETER));
    if (label == RLS_GC_LABEL || head->flags & RLS_READING_IS_IN_KERNEL)
        rls_call_stack_push(self->stack,
                            rls_place_get_remark(label == RLS_GC_LABEL ? RLS_REMARK_GC : RLS_REMARK_KERNEL));
    return label;
}
