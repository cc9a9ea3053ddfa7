#include "plot_index/scan/shapes.h"

#include "plot_index/scan/tokens-private.h"

enum {
    TEXT_SIZE = 64,
    MAX_NODES = 1024,
    MAX_SIBLINGS = 24,
    MAX_FIXED_SIZE = 64,
    LONG_NUMBER = 5,
    LINK_REACH = 8, /* the correlation is looked for among so many members of args */
    /* If records keep changing shape, at most one shape is learnt for this many records. */
    LEARNING_COST = 64,
    FIRST_CREDIT = 256 * LEARNING_COST,
};

typedef enum {
    HOLE_NONE, /* the text goes on in the next node */
    HOLE_STRING,
    HOLE_WORD,
    HOLE_CONTAINER,
    HOLE_ARGS_BEGIN,
    HOLE_ARGS_REST,
    HOLE_END, /* of the record */
} Hole;

/* What all records of one shape have in common. */
typedef struct {
    RlsSpan ph, cat, pid, tid;
    guint64 number;
    char text[4 * MAX_FIXED_SIZE + RLS_PADDING];
} Fixed;

/* A piece of fixed text and the hole after it. The nodes form a trie, so shapes that begin alike share them.
 */
typedef struct Node Node;
struct Node {
    char text[TEXT_SIZE];
    guint64 mask; /* a bit for each byte of text */
    guint8 size, hole, field;
    guint8 usual; /* the length of a long number, such as a time, which seldom changes; else 0 */
    Node *child, *sibling;
    Fixed *fixed; /* with HOLE_END */
};

struct RlsShapes {
    RlsSkipFunc skip;
    Node *first;
    guint count;
    gint64 credit;
    guint64 numbered;
    Node nodes[MAX_NODES];
};

static void clear_nodes(RlsShapes *self)
{
    while (self->count > 0)
        g_free(self->nodes[--self->count].fixed);
    self->first = NULL;
}

RlsShapes *rls_shapes_new(void)
{
    if (rls_skip_choose() == rls_skip_portable)
        return NULL;
    RlsShapes *self = g_new(RlsShapes, 1);
    self->skip = rls_skip_choose();
    self->count = self->numbered = 0;
    self->credit = FIRST_CREDIT;
    clear_nodes(self);
    return self;
}

void rls_shapes_free(RlsShapes *self)
{
    clear_nodes(self);
    g_free(self);
}

/* Learning */

typedef struct {
    RlsShapes *shapes;
    Node **children;  /* of the latest node; NULL once there is no room */
    const char *done; /* the text before this is in nodes */
    const char *end;
} Learner;

static Node *add_node(Learner *self, gsize size, Hole hole, guint field)
{
    Node **place = self->children;
    guint siblings = 0;
    for (; place && *place; place = &(*place)->sibling, siblings++) {
        const Node *node = *place;
        if (node->size == size && node->hole == hole && memcmp(node->text, self->done, size) == 0)
            break;
    }
    if (!place || (!*place && (siblings == MAX_SIBLINGS || self->shapes->count == MAX_NODES))) {
        self->children = NULL;
        return NULL;
    }
    if (!*place) {
        *place = &self->shapes->nodes[self->shapes->count++];
        **place = (Node){.mask = size ? G_MAXUINT64 >> (64 - size) : 0, size, hole, field};
        memcpy((*place)->text, self->done, size);
    }
    self->children = &(*place)->child;
    self->done += size;
    return *place;
}

/* Adds the text up to the hole. */
static Node *add_hole(Learner *self, RlsSpan span, Hole hole, guint field)
{
    while (span.data - self->done > TEXT_SIZE && add_node(self, TEXT_SIZE, HOLE_NONE, RLS_FIELD_OTHER))
        continue;
    Node *node = add_node(self, span.data - self->done, hole, field);
    self->done = span.data + span.size;
    if (node && hole == HOLE_WORD && span.size >= LONG_NUMBER && span.size <= RLS_PADDING)
        node->usual = span.size;
    return node;
}

/* Steps over the member that follows the bracket or comma at p, and the space after it. */
static const char *pass_member(const Learner *self, const char *p, RlsSpan *key, RlsSpan *value, Hole *hole)
{
    *value = (RlsSpan){0};
    p = rls_pass_key(rls_pass_space(p + 1), self->end, key);
    if (!key->data)
        return p;
    *hole = *p == '"' ? HOLE_STRING : *p == '{' || *p == '[' ? HOLE_CONTAINER : HOLE_WORD;
    return rls_pass_space(rls_pass_value(p, self->end, self->shapes->skip, value));
}

/* Adds the members of args up to the correlation, which a third of a GPU job's records have, so that it needs
 * no second search. Returns FALSE if there is none. */
static gboolean add_linked_args(Learner *self, RlsSpan args)
{
    RlsSpan key, values[LINK_REACH];
    Hole holes[LINK_REACH];
    const char *p = args.data, *end = args.data + args.size;
    for (guint last = 0; last < LINK_REACH && p < end && *p == (last ? ',' : '{'); last++) {
        p = pass_member(self, p, &key, &values[last], &holes[last]);
        if (!values[last].data || p >= end || holes[last] == HOLE_CONTAINER)
            break;
        if (!rls_span_is(key, RLS_LINK_KEY))
            continue;
        if (holes[last] != HOLE_WORD)
            break;
        add_hole(self, (RlsSpan){args.data}, HOLE_ARGS_BEGIN, RLS_FIELD_OTHER);
        for (guint i = 0; i <= last; i++)
            add_hole(self, values[i], holes[i], i == last ? RLS_FIELD_LINK : RLS_FIELD_OTHER);
        add_hole(self, (RlsSpan){self->done, end - self->done}, HOLE_ARGS_REST, RLS_FIELD_ARGS);
        return TRUE;
    }
    return FALSE;
}

static Fixed *fixed_new(const RlsRecord *record, guint64 number)
{
    Fixed *self = g_new0(Fixed, 1);
    *self = (Fixed){record->ph, record->cat, record->pid, record->tid, number};
    RlsSpan *spans[] = {&self->ph, &self->cat, &self->pid, &self->tid};
    for (gsize i = 0; i < G_N_ELEMENTS(spans); i++)
        if (spans[i]->data)
            spans[i]->data = memcpy(self->text + i * MAX_FIXED_SIZE, spans[i]->data, spans[i]->size);
    return self;
}

void rls_shapes_learn(RlsShapes *self, const char *text, const char *end)
{
    if (self->credit < LEARNING_COST)
        return;
    self->credit = MIN(self->credit, FIRST_CREDIT) - LEARNING_COST;
    Learner learner = {self, &self->first, text, end};
    RlsRecord seen = {0};
    for (const char *p = text; *p != '}';) {
        RlsSpan key, value;
        Hole hole = HOLE_NONE;
        p = pass_member(&learner, p, &key, &value, &hole);
        guint field = value.data ? rls_record_find_field(key) : RLS_FIELD_OTHER;
        gboolean is_fixed = field < RLS_FIELD_NAME;
        if (!value.data || (is_fixed && value.size > MAX_FIXED_SIZE) ||
            (field == RLS_FIELD_ARGS && seen.args.data))
            return;
        seen.fields[field] = value;
        if (!is_fixed &&
            !(field == RLS_FIELD_ARGS && hole == HOLE_CONTAINER && add_linked_args(&learner, value)))
            add_hole(&learner, value, hole, field);
    }
    Node *last = add_hole(&learner, (RlsSpan){end}, HOLE_END, RLS_FIELD_OTHER);
    if (!last)
        clear_nodes(self);
    else if (!last->fixed)
        last->fixed = fixed_new(&seen, ++self->numbered);
}

/* Matching */

#ifdef __x86_64__
#include <immintrin.h>

#define LOAD(p) _mm256_loadu_si256((const __m256i *)(p))
#define EQUALS(bytes, c) _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c))

RLS_VECTOR_CODE static inline const Node *find_node(const Node *node, const char *p)
{
    __m256i low = LOAD(p), high = LOAD(p + 32);
    for (; node; node = node->sibling) {
        guint64 same = (guint32)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, LOAD(node->text))) |
                       (guint64)(guint32)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, LOAD(node->text + 32)))
                           << 32;
        if (!(~same & node->mask))
            break;
    }
    return node;
}

/* These two may stop too early. That is safe, as the fixed text after the hole then fails to match. */
RLS_VECTOR_CODE static inline const char *pass_string(const char *p, const char *end)
{
    while (p < end) {
        __m256i bytes = LOAD(p);
        guint32 stops = _mm256_movemask_epi8(EQUALS(bytes, '"') | EQUALS(bytes, '\\') | EQUALS(bytes, '\n'));
        p += _tzcnt_u32(stops);
        if (stops && G_LIKELY(*p != '\\'))
            break;
        p += stops ? 2 : 0;
    }
    return p;
}

RLS_VECTOR_CODE static inline const char *pass_word(const char *p)
{
    __m256i bytes = LOAD(p), curled = bytes | _mm256_set1_epi8(0x20);
    __m256i stops =
        _mm256_cmpgt_epi8(_mm256_set1_epi8(',' + 1), bytes) | EQUALS(curled, '{') | EQUALS(curled, '}');
    return p + _tzcnt_u32(_mm256_movemask_epi8(stops));
}

/* Returns found, by way of a branch on whether it equals guess. The processor predicts that branch, and so
 * goes on from guess while found is still being computed. The empty assembly keeps the compiler from removing
 * it. */
static inline const char *expect(const char *guess, const char *found)
{
    const char *hidden = guess;
    __asm__("" : "+r"(hidden));
    if (hidden != found)
        return found;
    __asm__ volatile("" : "+r"(guess));
    return guess;
}

RLS_VECTOR_CODE const char *rls_shapes_match(RlsShapes *self, RlsRecord *record, const char *p,
                                             const char *end)
{
    self->credit++;
    for (guint i = RLS_FIELD_NAME; i < RLS_FIELD_OTHER; i++)
        record->fields[i] = (RlsSpan){0};
    const char *args = NULL;
    for (const Node *node = self->first; end - p >= TEXT_SIZE && (node = find_node(node, p));
         node = node->child) {
        const char *start = p += node->size;
        if (node->hole == HOLE_WORD) {
            if ((p = expect(p + node->usual, pass_word(p))) == start)
                break;
        } else if (node->hole == HOLE_STRING) {
            p = pass_string(p, end);
        } else if (node->hole == HOLE_END) {
            const Fixed *fixed = node->fixed;
            record->ph = fixed->ph;
            record->cat = fixed->cat;
            record->pid = fixed->pid;
            record->tid = fixed->tid;
            record->shape = fixed->number;
            record->repaired = FALSE;
            return p;
        } else if (node->hole == HOLE_CONTAINER || node->hole == HOLE_ARGS_REST) {
            RlsSkip state = node->hole == HOLE_ARGS_REST ? (RlsSkip){1, '{'} : (RlsSkip){0};
            gboolean begins = state.depth ? rls_pass_word(p) == p : (*p | 0x20) == '{';
            if (!begins || !(p = self->skip(&state, p, end)) || state.torn)
                break;
            start = node->hole == HOLE_ARGS_REST ? args : start;
        } else if (node->hole == HOLE_ARGS_BEGIN) {
            args = p;
        }
        record->fields[node->field] = (RlsSpan){start, p - start};
    }
    return NULL;
}
#else
const char *rls_shapes_match(G_GNUC_UNUSED RlsShapes *self, G_GNUC_UNUSED RlsRecord *record,
                             G_GNUC_UNUSED const char *text, G_GNUC_UNUSED const char *end)
{
    return NULL;
}
#endif
