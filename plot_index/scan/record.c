#include "plot_index/scan/record.h"

#include "plot_index/scan/tokens-private.h"

/* A string with bare quotes is followed this far for its true end. */
enum {
    REPAIR_REACH = 16384
};

/* What a joint leads to, besides a field. The state before the first is END too. */
enum {
    END = RLS_RECORD_FIELDS
};

guint rls_record_find_field(RlsSpan key)
{
    static const char *const names[] = {"ph", "cat", "pid", "tid", "name", "ts", "dur", "tdur", "args"};
    for (guint field = 0; field < G_N_ELEMENTS(names); field++)
        if (rls_span_is(key, names[field]))
            return field;
    return RLS_FIELD_OTHER;
}

static inline gboolean ends_member(const char *p)
{
    return *p == '}' || (*p == ',' && *rls_pass_space(p + 1) == '"');
}

/* Some profilers do not escape quotes. Lengthens the string to the next quote on its line that can end it. */
static const char *repair_string(RlsSpan *value, const char *end)
{
    for (const char *p = value->data + value->size + 1; p < end; p++) {
        if (*p == '\n' || p - value->data > REPAIR_REACH)
            return p;
        if (*p == '"' && ends_member(rls_pass_space(p + 1))) {
            value->size = p - value->data;
            return rls_pass_space(p + 1);
        }
    }
    return end;
}

static inline const RlsJoint *recall(const RlsJoint *known, const char *p)
{
    guint64 words[] = {rls_load_word(p), rls_load_word(p + 8), rls_load_word(p + 16)};
    for (const RlsJoint *joint = known; joint < known + 4 && joint->size; joint++)
        if (!(((words[0] ^ joint->words[0]) & joint->masks[0]) |
              ((words[1] ^ joint->words[1]) & joint->masks[1]) |
              ((words[2] ^ joint->words[2]) & joint->masks[2])))
            return joint;
    return NULL;
}

static void learn(RlsRecordParser *parser, guint after, const char *start, gsize size, guint field)
{
    RlsJoint *joint = parser->joints[after];
    guint place = 0;
    while (place < 4 && joint[place].size)
        place++;
    if (size > sizeof joint->words)
        return;
    joint += place < 4 ? place : parser->learnt++ % 4;
    *joint = (RlsJoint){.size = size, .field = field};
    for (gsize i = 0; i < size; i++) {
        joint->words[i / 8] |= (guint64)(guchar)start[i] << i % 8 * 8;
        joint->masks[i / 8] |= (guint64)0xff << i % 8 * 8;
    }
}

/* Parses the joint at *text, which follows the field after. FALSE if it is none. */
static gboolean read_joint(RlsRecordParser *parser, RlsRecord *self, guint after, const char **text,
                           const char *end, guint *field)
{
    const char *start = *text, *p = after == END ? start : rls_pass_space(start);
    if (after != END && *p != ',' && *p != '}') {
        RlsSpan *value = &self->fields[after];
        if (start[-1] == '"' && p < end && !memchr(value->data, '\n', value->size))
            p = repair_string(value, end);
        *text = start = p;
        if (*p != ',' && *p != '}') {
            *value = (RlsSpan){0};
            return FALSE;
        }
        self->repaired = TRUE;
    }
    if (*p != '}')
        p = rls_pass_space(p + 1);
    RlsSpan key = {""};
    *field = END;
    *text = *p == '}' ? p + 1 : rls_pass_key(p, end, &key);
    if (!key.data)
        return FALSE;
    if (*p != '}')
        *field = rls_record_find_field(key);
    learn(parser, after, start, *text - start, *field);
    return TRUE;
}

gboolean rls_record_parse(RlsRecordParser *parser, RlsRecord *self, const char **text, const char *end)
{
    static const RlsRecord blank;
    *self = blank;
    const char *p = *text;
    for (guint field = END;;) {
        const RlsJoint *joint = recall(parser->joints[field], p);
        if (G_LIKELY(joint)) {
            p = rls_pass_space(p + joint->size - (joint->field == END));
            field = joint->field;
            p += field == END;
        } else {
            *text = p;
            guint next = END;
            if (!read_joint(parser, self, field, text, end, &next))
                return FALSE;
            p = *text;
            field = next;
        }
        if (field != END)
            p = rls_pass_value(p, end, parser->skip, &self->fields[field]);
        if (field == END || G_UNLIKELY(!self->fields[field].data)) {
            *text = p;
            return field == END;
        }
    }
}

RlsSpan rls_record_get_arg(const RlsRecord *self, const char *key)
{
    if (self->args.size == 0 || *self->args.data != '{')
        return (RlsSpan){0};
    gsize size = strlen(key);
    const char *end = self->args.data + self->args.size;
    for (const char *p = self->args.data; p < end && (p == self->args.data || *p == ',');) {
        RlsSpan name, value;
        p = rls_pass_key(rls_pass_space(p + 1), end, &name);
        if (!name.data || p >= end)
            break;
        p = rls_pass_space(rls_pass_value(p, end, rls_skip_portable, &value));
        if (value.data && name.size == size && memcmp(name.data, key, size) == 0)
            return value;
    }
    return (RlsSpan){0};
}

const char *rls_record_find(const char *text, const char *end)
{
    for (const char *brace = text; brace < end && (brace = memchr(brace, '{', end - brace)); brace++) {
        const char *before = brace;
        while (before > text && g_ascii_isspace(before[-1]))
            before--;
        if (before > text && before[-1] == ':')
            continue;
        RlsSpan key;
        rls_pass_key(rls_pass_space(brace + 1), MIN(end, brace + RLS_PADDING * 2), &key);
        if (key.data && rls_record_find_field(key) != RLS_FIELD_OTHER)
            return brace;
    }
    return NULL;
}
