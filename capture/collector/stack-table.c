#include "capture/collector/stack-table.h"

/* Bound the collector's memory at about 10 MB for each process. */
#define MAX_STACKS (1 << 18)
#define MAX_PLACES (1 << 15)

struct RlsStackTable {
    guint64 epoch;                       /* unique among all tables */
    GHashTable *texts, *places, *stacks; /* each to its number. A stack's key is its caller and its place */
    GPtrArray *numbered_places;          /* RlsSampledPlace */
    GArray *keys;                        /* of the stacks, by number */
    GArray *new_texts;                   /* ProtobufCBinaryData */
    GPtrArray *new_places;               /* Rls__Trace__Place */
    GArray *new_distances, *new_stack_places;
    Rls__Trace__Stacks news;
    gboolean is_taken;
};

static guint hash_place(gconstpointer data)
{
    const Rls__Trace__Place *place = data;
    return (place->function * 8191 + place->file) * 8191 + place->line;
}

static gboolean are_same_place(gconstpointer first, gconstpointer second)
{
    const Rls__Trace__Place *a = first, *b = second;
    return a->kind == b->kind && a->function == b->function && a->file == b->file && a->line == b->line &&
           a->first_line == b->first_line;
}

static guint hash_stack(gconstpointer key)
{
    return GPOINTER_TO_SIZE(key) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32;
}

RlsStackTable *rls_stack_table_new(void)
{
    RlsStackTable *self = g_new(RlsStackTable, 1);
    *self = (RlsStackTable){0,
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            g_hash_table_new_full(hash_place, are_same_place, g_free, NULL),
                            g_hash_table_new(hash_stack, NULL),
                            rls_call_stack_new(),
                            g_array_new(FALSE, FALSE, sizeof(guint64)),
                            g_array_new(FALSE, FALSE, sizeof(ProtobufCBinaryData)),
                            g_ptr_array_new(),
                            g_array_new(FALSE, FALSE, sizeof(guint32)),
                            g_array_new(FALSE, FALSE, sizeof(guint32))};
    rls_stack_table_renew(self, TRUE);
    return self;
}

void rls_stack_table_free(RlsStackTable *self)
{
    g_hash_table_unref(self->texts);
    g_hash_table_unref(self->places);
    g_hash_table_unref(self->stacks);
    g_ptr_array_unref(self->numbered_places);
    g_array_unref(self->keys);
    g_array_unref(self->new_texts);
    g_ptr_array_unref(self->new_places);
    g_array_unref(self->new_distances);
    g_array_unref(self->new_stack_places);
    g_free(self);
}

static void forget_taken_news(RlsStackTable *self)
{
    if (!self->is_taken)
        return;
    g_array_set_size(self->new_texts, 0);
    g_ptr_array_set_size(self->new_places, 0);
    g_array_set_size(self->new_distances, 0);
    g_array_set_size(self->new_stack_places, 0);
    self->is_taken = FALSE;
}

void rls_stack_table_renew(RlsStackTable *self, gboolean is_needed)
{
    static guint64 epochs;
    if (!is_needed && g_hash_table_size(self->stacks) < MAX_STACKS &&
        g_hash_table_size(self->places) < MAX_PLACES)
        return;
    self->epoch = ++epochs;
    self->is_taken = TRUE;
    forget_taken_news(self);
    g_hash_table_remove_all(self->texts);
    g_hash_table_remove_all(self->places);
    g_hash_table_remove_all(self->stacks);
    g_ptr_array_set_size(self->numbered_places, 0);
    g_array_set_size(self->keys, 0);
}

guint64 rls_stack_table_get_epoch(const RlsStackTable *self)
{
    return self->epoch;
}

static guint32 look_up(GHashTable *table, gconstpointer key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

static guint32 add_next(GHashTable *table, gpointer key)
{
    guint32 number = g_hash_table_size(table) + 1;
    g_hash_table_insert(table, key, GUINT_TO_POINTER(number));
    return number;
}

static guint32 number_text(RlsStackTable *self, const char *text)
{
    guint32 number = text ? look_up(self->texts, text) : 0;
    if (number || !text)
        return number;
    char *copy = g_strdup(text);
    g_array_append_vals(self->new_texts, &(ProtobufCBinaryData){strlen(copy), (guint8 *)copy}, 1);
    return add_next(self->texts, copy);
}

static guint32 number_place(RlsStackTable *self, RlsSampledPlace *place)
{
    if (place->epoch == self->epoch)
        return place->number;
    Rls__Trace__Place message = RLS__TRACE__PLACE__INIT;
    message.kind = place->kind;
    message.function = number_text(self, place->function);
    message.file = number_text(self, place->file);
    message.line = place->line;
    message.first_line = place->first_line;
    message.line_hash = place->line_hash;
    place->epoch = self->epoch;
    place->number = look_up(self->places, &message);
    if (!place->number) {
        gpointer copy = g_memdup2(&message, sizeof message);
        g_ptr_array_add(self->new_places, copy);
        place->number = add_next(self->places, copy);
        rls_call_stack_push(self->numbered_places, place);
    }
    return place->number;
}

guint32 rls_stack_table_number(RlsStackTable *self, const GPtrArray *stack)
{
    forget_taken_news(self);
    guint32 number = 0;
    for (guint i = 0; stack && i < stack->len; i++) {
        guint32 caller = number, place = number_place(self, stack->pdata[i]);
        gpointer key = GSIZE_TO_POINTER((guint64)caller << 32 | place);
        number = look_up(self->stacks, key);
        if (number)
            continue;
        number = add_next(self->stacks, key);
        g_array_append_vals(self->keys, &(guint64){GPOINTER_TO_SIZE(key)}, 1);
        g_array_append_vals(self->new_distances, &(guint32){number - caller}, 1);
        g_array_append_val(self->new_stack_places, place);
    }
    return number;
}

static void push_places(const RlsStackTable *self, GPtrArray *stack, guint32 number)
{
    if (!number)
        return;
    guint64 key = g_array_index(self->keys, guint64, number - 1);
    push_places(self, stack, key >> 32);
    rls_call_stack_push(stack, self->numbered_places->pdata[(guint32)key - 1]);
}

GPtrArray *rls_stack_table_dup_stack(const RlsStackTable *self, guint32 number)
{
    GPtrArray *stack = rls_call_stack_new();
    push_places(self, stack, number <= self->keys->len ? number : 0);
    return stack;
}

Rls__Trace__Stacks *rls_stack_table_take_news(RlsStackTable *self)
{
    forget_taken_news(self);
    if (!self->new_distances->len)
        return NULL;
    Rls__Trace__Stacks *news = &self->news;
    rls__trace__stacks__init(news);
    news->n_texts = self->new_texts->len;
    news->texts = (ProtobufCBinaryData *)self->new_texts->data;
    news->first_text = g_hash_table_size(self->texts) + 1 - news->n_texts;
    news->n_places = self->new_places->len;
    news->places = (Rls__Trace__Place **)self->new_places->pdata;
    news->first_place = g_hash_table_size(self->places) + 1 - news->n_places;
    news->n_caller_distance = news->n_place = self->new_distances->len;
    news->caller_distance = (guint32 *)self->new_distances->data;
    news->place = (guint32 *)self->new_stack_places->data;
    news->first_stack = g_hash_table_size(self->stacks) + 1 - news->n_place;
    self->is_taken = TRUE;
    return news;
}
