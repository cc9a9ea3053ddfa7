/* From a TFRecord that holds a TensorProto to a NumPy file. */
#include <isa-l/crc.h>
#include <stdio.h>
#include <string.h>

#include "common/output.h"
#include "plot_index/export/tensor.h"
#include "plot_index/readers/wire.h"

enum {
    HEADER_SIZE = 12,
    FOOTER_SIZE = 4,
    MAX_DIMENSIONS = 32,
    MAX_FILLING = 64 << 20, /* bytes of an array that its record does not hold */
    FIRST_READ = 1 << 20,
    DT_STRING = 7,
    DT_BFLOAT16 = 14,
};

#define MAX_BYTES G_MAXINT32 /* protobuf's own limit */
/* What SageMaker Debugger writes in place of the payload's checksum. */
#define NO_CHECKSUM 0x062dc0b3

typedef struct {
    const char *descr;
    guint size;
    guint32 list; /* the field that holds the values, unless they are raw */
    guint32 item; /* their wire type */
    guint halves; /* 2 for a complex number */
} Type;

#define VARINTS RLS_WIRE_VARINT(1)
/* By TensorFlow's DataType. */
static const Type types[] = {
    [1] = {"<f4", 4, 5, RLS_WIRE_FIXED32(1), 1},
    [2] = {"<f8", 8, 6, RLS_WIRE_FIXED64(1), 1},
    [3] = {"<i4", 4, 7, VARINTS, 1},
    [4] = {"|u1", 1, 7, VARINTS, 1},
    [5] = {"<i2", 2, 7, VARINTS, 1},
    [6] = {"|i1", 1, 7, VARINTS, 1},
    [8] = {"<c8", 8, 9, RLS_WIRE_FIXED32(1), 2},
    [9] = {"<i8", 8, 10, VARINTS, 1},
    [10] = {"|b1", 1, 11, VARINTS, 1},
    [DT_BFLOAT16] = {"<f4", 2, 13, VARINTS, 1},
    [17] = {"<u2", 2, 7, VARINTS, 1},
    [18] = {"<c16", 16, 12, RLS_WIRE_FIXED64(1), 2},
    [19] = {"<f2", 2, 13, VARINTS, 1},
    [22] = {"<u4", 4, 16, VARINTS, 1},
    [23] = {"<u8", 8, 17, VARINTS, 1},
};

typedef struct {
    gint64 dtype, count;
    guint dimensions;
    GString *shape, *descr;
    const guint8 *data;
    gsize size;
    GString *made; /* holds the data unless the record has them raw */
} Array;

static void array_clear(Array *self)
{
    g_string_free(self->shape, TRUE);
    g_string_free(self->descr, TRUE);
    g_string_free(self->made, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Array, array_clear)

static guint32 load_word(const guint8 *bytes)
{
    guint32 word = 0;
    memcpy(&word, bytes, sizeof word);
    return GUINT32_FROM_LE(word);
}

static guint32 mask_checksum(guint8 *bytes, gint64 size)
{
    guint32 crc = ~crc32_iscsi(bytes, (int)size, G_MAXUINT32);
    return (crc >> 15 | crc << 17) + 0xa282ead8;
}

/* Enters the first field of that number; an empty message if there is none. */
static RlsWire find(RlsWire message, guint number)
{
    while (rls_wire_next(&message))
        if (message.tag == RLS_WIRE_BYTES(number))
            return rls_wire_enter(&message);
    return (RlsWire){message.file};
}

static gboolean read_shape(Array *self, RlsWire shape)
{
    while (rls_wire_next(&shape)) {
        if (shape.tag != RLS_WIRE_BYTES(2))
            continue;
        gint64 size = 0;
        for (RlsWire dimension = rls_wire_enter(&shape); rls_wire_next(&dimension);)
            size = dimension.tag == RLS_WIRE_VARINT(1) ? dimension.value : size;
        if (size < 0 || size > MAX_BYTES || (self->count *= size) > MAX_BYTES ||
            ++self->dimensions > MAX_DIMENSIONS)
            return FALSE;
        g_string_append_printf(self->shape, "%" G_GINT64_FORMAT ", ", size);
    }
    return !shape.broken;
}

static gboolean read_strings(Array *self, RlsWire tensor)
{
    gint64 width = 1, count = 0, given = 0;
    for (RlsWire strings = tensor; rls_wire_next(&strings);)
        if (strings.tag == RLS_WIRE_BYTES(8)) {
            width = MAX(width, strings.value);
            given += strings.value;
            count++;
        }
    if (count != self->count || width * count > MIN(given + MAX_FILLING, MAX_BYTES))
        return FALSE;
    g_string_printf(self->descr, "|S%" G_GINT64_FORMAT, width);
    memset(g_string_set_size(self->made, width * count)->str, 0, width * count);
    for (char *to = self->made->str; rls_wire_next(&tensor);)
        if (tensor.tag == RLS_WIRE_BYTES(8))
            to = (char *)memcpy(to, rls_wire_get_bytes(&tensor), tensor.value) + width;
    return TRUE;
}

/* A list that is short of the shape repeats its last value. */
static gboolean read_list(Array *self, const Type *type, RlsWire tensor)
{
    guint size = type->size / type->halves;
    while (rls_wire_next(&tensor)) {
        if (tensor.tag >> 3 != type->list)
            continue;
        gboolean packed = tensor.tag == RLS_WIRE_BYTES(type->list);
        RlsWire items = packed ? rls_wire_enter(&tensor) : tensor;
        while (!packed || rls_wire_next_packed(&items, type->item)) {
            guint64 bits = GUINT64_TO_LE(items.value);
            g_string_append_len(self->made, (const char *)&bits, size);
            if (!packed)
                break;
        }
    }
    gsize given = self->made->len, wanted = self->count * type->size;
    if (given > wanted || given % type->size != 0 || wanted > MIN(given + MAX_FILLING, MAX_BYTES))
        return FALSE;
    char *data = g_string_set_size(self->made, wanted)->str;
    if (given == 0)
        memset(data, 0, wanted);
    for (gsize done = given, run = type->size; given > 0 && done < wanted; done += run, run *= 2)
        memcpy(data + done, data + given - type->size, MIN(run, wanted - done));
    return TRUE;
}

/* NumPy has no bfloat16, which is the upper half of a float. */
static void widen(Array *self)
{
    GString *wide = g_string_set_size(g_string_new(NULL), 2 * self->size);
    for (gsize i = 0; i < self->size; i += 2)
        memcpy(wide->str + 2 * i, (const guint8[]){0, 0, self->data[i], self->data[i + 1]}, 4);
    g_string_free(self->made, TRUE);
    self->made = wide;
    self->data = (guint8 *)wide->str;
    self->size = wide->len;
}

static gboolean read_tensor(Array *self, RlsWire tensor, GError **error)
{
    RlsWire fields = tensor;
    while (rls_wire_next(&fields)) {
        if (fields.tag == RLS_WIRE_VARINT(1))
            self->dtype = fields.value;
        if (fields.tag == RLS_WIRE_BYTES(4) && (self->size = fields.value))
            self->data = rls_wire_get_bytes(&fields);
    }
    /* SageMaker Debugger gives strings no type. */
    gboolean strings = self->dtype == 0 || self->dtype == DT_STRING;
    const Type *type =
        self->dtype > 0 && self->dtype < (gint64)G_N_ELEMENTS(types) ? &types[self->dtype] : NULL;
    if (!strings && (!type || !type->descr))
        return rls_fail(error, "has TensorFlow's type %" G_GINT64_FORMAT ", which NumPy lacks", self->dtype);
    g_string_assign(self->descr, strings ? "" : type->descr);
    gboolean raw = self->data && !strings;
    if (fields.broken || !read_shape(self, find(tensor, 2)) ||
        !(raw       ? self->size == (gsize)self->count * type->size
          : strings ? read_strings(self, tensor)
                    : read_list(self, type, tensor)))
        return rls_fail(error, "has values that do not fill its shape, or is over 2 GiB or %d dimensions",
                        MAX_DIMENSIONS);
    if (!raw) {
        self->data = (guint8 *)self->made->str;
        self->size = self->made->len;
    }
    if (self->dtype == DT_BFLOAT16)
        widen(self);
    return TRUE;
}

static gboolean read_value(Array *self, RlsWire value, GError **error)
{
    while (rls_wire_next(&value)) {
        if (value.tag == RLS_WIRE_BYTES(8))
            return read_tensor(self, rls_wire_enter(&value), error);
        if (value.tag != RLS_WIRE_FIXED32(2))
            continue;
        guint32 bits = GUINT32_TO_LE((guint32)value.value);
        g_string_assign(self->descr, "<f4");
        self->data = (guint8 *)g_string_append_len(self->made, (const char *)&bits, sizeof bits)->str;
        self->size = sizeof bits;
        return TRUE;
    }
    return rls_fail(error, "was saved without its values");
}

static gboolean read_event(Array *self, RlsWire event, const char *name, GError **error)
{
    for (RlsWire values = find(event, 5); rls_wire_next(&values);) {
        if (values.tag != RLS_WIRE_BYTES(1))
            continue;
        for (RlsWire value = rls_wire_enter(&values); rls_wire_next(&value);)
            if (value.tag == RLS_WIRE_BYTES(1) && g_str_equal(rls_wire_get_text(&value), name))
                return read_value(self, rls_wire_enter(&values), error);
    }
    return rls_fail(error, "is not in the record that the index names");
}

static gboolean write_array(const Array *self, const char *out, GError **error)
{
    g_autoptr(GString) header = g_string_new_len("\x93NUMPY\x01\0\0\0", 10);
    g_string_append_printf(header, "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }",
                           self->descr->str, self->shape->str);
    g_string_append_printf(header, "%*s\n", (int)(63 - header->len % 64), "");
    header->str[8] = (char)(header->len - 10);
    header->str[9] = (char)((header->len - 10) >> 8);

    g_autoptr(RlsOutput) output = rls_output_new(out, error);
    if (!output)
        return FALSE;
    FILE *file = fopen(rls_output_get_draft(output), "we");
    gboolean written = file && fwrite(header->str, 1, header->len, file) == header->len &&
                       fwrite(self->data, 1, self->size, file) == self->size;
    if ((file && fclose(file) != 0) || !written)
        return rls_fail_errno(error, out, "write");
    return rls_output_commit(output, error);
}

static guint8 *fetch_record(const char *path, gint64 start, gint64 length, GError **error)
{
    if (start < 0 || length < HEADER_SIZE + FOOTER_SIZE || length > MAX_BYTES) {
        rls_fail(error, "%s: the index gives no range of bytes in it, or one over 2 GiB", path);
        return NULL;
    }
    g_autoptr(RlsSource) source = rls_source_open_range(path, start, length, error);
    g_autofree guint8 *record = NULL;
    gssize got = 0;
    /* The length comes from an index file and may be wrong, so memory is allocated only as bytes arrive. */
    for (gint64 done = 0; source && got >= 0 && done < length; done += got) {
        gint64 room = MIN(MAX(2 * done, FIRST_READ), length);
        record = g_realloc(record, room);
        got = rls_source_read(source, record + done, room - done, error);
    }
    if (!source || got < 0) {
        if (g_error_matches(*error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            g_prefix_error(error, "the index has arrived before its tensors; try again later: ");
        return NULL;
    }
    gint64 size = length - HEADER_SIZE - FOOTER_SIZE;
    guint32 checksum = load_word(record + length - FOOTER_SIZE);
    if (load_word(record) != size || load_word(record + 8) != mask_checksum(record, 8))
        rls_fail(error, "%s: no record of the length that the index gives starts at byte %" G_GINT64_FORMAT,
                 path, start);
    else if (checksum != NO_CHECKSUM && checksum != mask_checksum(record + HEADER_SIZE, size))
        rls_fail(error, "%s: the record at byte %" G_GINT64_FORMAT " is damaged (wrong checksum)", path,
                 start);
    else
        return g_steal_pointer(&record);
    return NULL;
}

gboolean rls_tensor_save(const char *path, gint64 start, gint64 length, const char *name, const char *out,
                         GError **error)
{
    g_autofree guint8 *record = fetch_record(path, start, length, error);
    if (!record)
        return FALSE;
    gint64 size = length - HEADER_SIZE - FOOTER_SIZE;
    g_autoptr(RlsWireFile) file = rls_wire_file_new(path, record + HEADER_SIZE, size);
    g_auto(Array) array = {
        .count = 1, .shape = g_string_new(NULL), g_string_new(NULL), .made = g_string_new(NULL)};
    if (read_event(&array, (RlsWire){file, 0, size}, name, error))
        return write_array(&array, out, error);
    g_prefix_error(error, "%s: the tensor '%s' ", path, name);
    return FALSE;
}
