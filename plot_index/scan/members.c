#include "plot_index/scan/members.h"

#include "plot_index/scan/tokens-private.h"

RlsSpan rls_members_find_root(const char *text, gsize size)
{
    RlsSpan root = {0};
    rls_pass_value(rls_pass_space(text), text + size, rls_skip_choose(), &root);
    return root;
}

/* A span leaves out the quotes of a string, so only the byte after it tells "[1]" from [1]. */
static gboolean is_string(RlsSpan value)
{
    return value.data[value.size] == '"';
}

RlsMembers rls_members_begin(RlsSpan container)
{
    if (!container.data || container.size < 2 || is_string(container) ||
        (*container.data != '[' && *container.data != '{'))
        return (RlsMembers){0};
    return (RlsMembers){container.data + 1, container.data + container.size - 1, *container.data == '{',
                        .skip = rls_skip_choose()};
}

gboolean rls_members_next(RlsMembers *self, RlsSpan *key, RlsSpan *value)
{
    if (!self->at || self->damaged || (self->at = rls_pass_space(self->at)) >= self->end)
        return FALSE;
    RlsSpan name = {""};
    const char *p = self->is_object ? rls_pass_key(self->at, self->end, &name) : self->at;
    *value = (RlsSpan){0};
    if (name.data && p < self->end)
        p = rls_pass_space(rls_pass_value(p, self->end, self->skip, value));
    self->damaged = !value->data || (p != self->end && *p != ',');
    if (self->damaged)
        return FALSE;
    self->at = p + (p != self->end);
    if (key && self->is_object)
        *key = name;
    if (rls_span_is(*value, "null") && !is_string(*value))
        *value = (RlsSpan){0};
    return TRUE;
}

const char *rls_members_pick(RlsSpan object, const char *const *keys, RlsSpan *values)
{
    for (guint i = 0; keys[i]; i++)
        values[i] = (RlsSpan){0};
    RlsMembers members = rls_members_begin(object);
    for (RlsSpan key = {0}, value; members.is_object && rls_members_next(&members, &key, &value);)
        for (guint i = 0; keys[i]; i++)
            if (rls_span_is(key, keys[i]))
                values[i] = value;
    return members.damaged ? members.at : NULL;
}
