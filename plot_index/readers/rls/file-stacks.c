#include "plot_index/readers/rls/file-stacks.h"

struct RlsFileStacks {
    RlsSummary *summary;
    RlsStacks *stacks;
    GHashTable *texts;   /* the summary's */
    GHashTable *places;  /* RlsStackFrame */
    GHashTable *numbers; /* in stacks */
};

RlsFileStacks *rls_file_stacks_new(RlsSummary *summary, RlsStacks *stacks)
{
    RlsFileStacks *self = g_new(RlsFileStacks, 1);
    *self = (RlsFileStacks){summary, stacks, g_hash_table_new(NULL, NULL),
                            g_hash_table_new_full(NULL, NULL, NULL, g_free), g_hash_table_new(NULL, NULL)};
    return self;
}

void rls_file_stacks_free(RlsFileStacks *self)
{
    g_hash_table_unref(self->texts);
    g_hash_table_unref(self->places);
    g_hash_table_unref(self->numbers);
    g_free(self);
}

/* How many of count definitions, numbered from first on, have numbers that are allowed. */
static gsize count_allowed(guint32 first, gsize count)
{
    return first == 0 || first > RLS_MAX_STACK_NUMBER ? 0 : MIN(count, RLS_MAX_STACK_NUMBER - first + 1);
}

gboolean rls_file_stacks_find_text(const RlsFileStacks *self, guint32 number, const char **text)
{
    *text = g_hash_table_lookup(self->texts, GUINT_TO_POINTER(number));
    return *text || number == 0;
}

static void define_place(RlsFileStacks *self, guint32 number, const Rls__Trace__Place *place)
{
    static const RlsCodeKind kinds[] = {[RLS__TRACE__PLACE__KIND__PYTHON] = RLS_CODE_PYTHON,
                                        [RLS__TRACE__PLACE__KIND__NATIVE] = RLS_CODE_NATIVE,
                                        [RLS__TRACE__PLACE__KIND__SOURCE] = RLS_CODE_SOURCE,
                                        [RLS__TRACE__PLACE__KIND__REMARK] = RLS_CODE_REMARK};
    RlsStackFrame frame = {(guint)place->kind < G_N_ELEMENTS(kinds) ? kinds[place->kind] : RLS_CODE_REMARK,
                           .line = place->line, .first_line = place->first_line,
                           .line_hash = place->line_hash};
    if (rls_file_stacks_find_text(self, place->function, &frame.function) &&
        rls_file_stacks_find_text(self, place->file, &frame.file))
        g_hash_table_insert(self->places, GUINT_TO_POINTER(number), g_memdup2(&frame, sizeof frame));
    else
        g_hash_table_remove(self->places, GUINT_TO_POINTER(number));
}

static void define_stack(RlsFileStacks *self, guint32 number, guint32 caller_distance, guint32 place)
{
    const RlsStackFrame *frame = g_hash_table_lookup(self->places, GUINT_TO_POINTER(place));
    guint32 caller = RLS_NO_STACK;
    gboolean is_root = caller_distance == 0 || caller_distance == number;
    if (frame && (is_root || rls_file_stacks_find(self, number - caller_distance, &caller)))
        g_hash_table_insert(self->numbers, GUINT_TO_POINTER(number),
                            GUINT_TO_POINTER(rls_stacks_push(self->stacks, caller, frame)));
    else
        g_hash_table_remove(self->numbers, GUINT_TO_POINTER(number));
}

void rls_file_stacks_define(RlsFileStacks *self, const Rls__Trace__Stacks *definitions)
{
    for (gsize i = 0; i < count_allowed(definitions->first_text, definitions->n_texts); i++) {
        const ProtobufCBinaryData *bytes = &definitions->texts[i];
        g_autofree char *text = g_strndup(bytes->len ? (const char *)bytes->data : "", bytes->len);
        g_hash_table_insert(self->texts, GSIZE_TO_POINTER(definitions->first_text + i),
                            (gpointer)rls_summary_text(self->summary, text));
    }
    for (gsize i = 0; i < count_allowed(definitions->first_place, definitions->n_places); i++)
        define_place(self, definitions->first_place + i, definitions->places[i]);
    gsize stacks = MIN(definitions->n_caller_distance, definitions->n_place);
    for (gsize i = 0; i < count_allowed(definitions->first_stack, stacks); i++)
        define_stack(self, definitions->first_stack + i, definitions->caller_distance[i],
                     definitions->place[i]);
}

gboolean rls_file_stacks_find(const RlsFileStacks *self, guint32 number, guint32 *stack)
{
    gpointer found = NULL;
    gboolean is_known = g_hash_table_lookup_extended(self->numbers, GUINT_TO_POINTER(number), NULL, &found);
    *stack = GPOINTER_TO_UINT(found);
    return is_known;
}
