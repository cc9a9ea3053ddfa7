/* Changes one field of a protobuf message, at any depth, and mends the lengths around it. Random bytes would
 * break the nesting nearly every time, and would seldom make a number that lies at a limit. */
#include <string.h>

#include "plot_index/analysis/event.h"
#include "plot_index/readers/wire.h"
#include "tests/fuzz/fuzz.h"

enum {
    ROOM_TO_GROW = 512
};

typedef struct {
    gint64 start, end, value;
    guint32 tag;
} Field;

static gboolean one_in(GRand *dice, int cases)
{
    return g_rand_int_range(dice, 0, cases) == 0;
}

static gint64 pick_number(GRand *dice, gint64 old)
{
    static const gint64 edges[] = {0, 1024, G_MAXINT32, G_MAXUINT32, RLS_TIME_LIMIT, G_MAXINT64};
    guint64 number = one_in(dice, 2) ? old : edges[g_rand_int_range(dice, 0, G_N_ELEMENTS(edges))];
    while (one_in(dice, 3))
        number /= 1000; /* the same limit, in the next unit */
    number += g_rand_int_range(dice, -2, 3);
    return (gint64)(one_in(dice, 6) ? -number : number);
}

static void append_varint(GString *bytes, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(bytes, (char)(value | 0x80));
    g_string_append_c(bytes, (char)value);
}

static void replace(GString *bytes, gint64 start, gint64 end, const GString *fresh)
{
    g_string_insert_len(g_string_erase(bytes, start, end - start), start, fresh->str, (gssize)fresh->len);
}

/* A decimal number in text, or else an item of a packed list. */
static void change_number(GRand *dice, GString *bytes)
{
    g_autoptr(GString) fresh = g_string_new(NULL);
    gsize at = g_rand_int_range(dice, 0, (int)bytes->len + 1);
    gsize start = at + strcspn(bytes->str + at, G_CSET_DIGITS);
    gsize end = start + strspn(bytes->str + start, G_CSET_DIGITS);
    if (end > start && g_utf8_validate_len(bytes->str, bytes->len, NULL)) {
        g_string_printf(fresh, "%" G_GINT64_FORMAT "%s",
                        pick_number(dice, g_ascii_strtoll(bytes->str + start, NULL, 10)),
                        one_in(dice, 12) ? "e289" : "");
    } else {
        for (start = end = at; end < bytes->len && bytes->str[end++] & 0x80;)
            continue;
        append_varint(fresh, pick_number(dice, 0));
    }
    replace(bytes, (gint64)start, (gint64)end, fresh);
}

static void change_bytes(GRand *dice, GString *bytes)
{
    gsize size = bytes->len;
    if (one_in(dice, 4)) {
        change_number(dice, bytes);
        return;
    }
    g_string_set_size(bytes, size + ROOM_TO_GROW);
    g_string_truncate(bytes, LLVMFuzzerMutate((guint8 *)bytes->str, size, bytes->len));
}

/* FALSE unless the bytes are a message. Larger fields are likelier. */
static gboolean pick_field(GRand *dice, const GString *bytes, Field *chosen)
{
    g_autoptr(RlsWireFile) wire = rls_wire_file_new("input", bytes->str, bytes->len);
    RlsWire field = {wire, 0, (gint64)bytes->len};
    int weights = 0;
    for (gint64 start = 0; rls_wire_next(&field); start = field.next) {
        int weight = (int)(field.next - start) + 4;
        if (g_rand_int_range(dice, 0, weights += weight) < weight)
            *chosen = (Field){start, field.next, field.value, field.tag};
    }
    return weights > 0 && !field.broken;
}

static void mutate(GRand *dice, GString *bytes, guint depth)
{
    Field field = {0};
    if (!pick_field(dice, bytes, &field) || one_in(dice, depth ? 12 : 50)) {
        change_bytes(dice, bytes);
        return;
    }
    g_autoptr(GString) fresh = g_string_new(NULL);
    if (one_in(dice, 12)) {
        for (int copies = one_in(dice, 2) ? 0 : 2; copies > 0; copies--)
            g_string_append_len(fresh, bytes->str + field.start, field.end - field.start);
    } else if (field.tag == RLS_WIRE_BYTES(field.tag >> 3)) {
        g_autoptr(GString) inner = g_string_new_len(bytes->str + field.end - field.value, field.value);
        mutate(dice, inner, depth + 1);
        append_varint(fresh, field.tag);
        append_varint(fresh, inner->len);
        g_string_append_len(fresh, inner->str, (gssize)inner->len);
    } else {
        append_varint(fresh, RLS_WIRE_VARINT(one_in(dice, 8) ? (guint32)g_rand_int_range(dice, 1, 13)
                                                             : field.tag >> 3));
        append_varint(fresh, pick_number(dice, field.value));
    }
    replace(bytes, field.start, field.end, fresh);
}

size_t LLVMFuzzerCustomMutator(guint8 *data, size_t size, size_t most, unsigned seed)
{
    static GRand *dice; /* seeding one takes longer than most inputs do */
    dice = dice ? dice : g_rand_new_with_seed(seed);
    g_autoptr(GString) bytes = g_string_new_len((const char *)data, (gssize)size);
    mutate(dice, bytes, 0);
    if (bytes->len == 0 || bytes->len > most)
        return size;
    memcpy(data, bytes->str, bytes->len);
    return bytes->len;
}
