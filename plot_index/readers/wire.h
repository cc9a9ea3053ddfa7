/* Walks the fields of a protobuf message as its bytes stream by, in constant memory.
 *
 *     while (rls_wire_next(&message))
 *         if (message.tag == RLS_WIRE_BYTES(3))
 *             read_inner(rls_wire_enter(&message));
 *
 * What a reader does not look at is passed over. Damage ends only the message that holds it. */
#pragma once

#include "plot_index/readers/reader.h"

#define RLS_WIRE_VARINT(number) ((number) << 3)
#define RLS_WIRE_FIXED64(number) ((number) << 3 | 1)
#define RLS_WIRE_BYTES(number) ((number) << 3 | 2)
#define RLS_WIRE_FIXED32(number) ((number) << 3 | 5)

typedef struct RlsWireFile RlsWireFile;

typedef struct {
    RlsWireFile *file;
    gint64 next, end; /* offsets in the file */
    gboolean broken;  /* the message was cut off or damaged */
    /* The current field. */
    guint32 tag;
    gint64 value; /* the bits of a number, or the size of what is length-delimited */
} RlsWire;

RlsWireFile *rls_wire_file_open(const char *path, GError **error);
/* Borrows the bytes. */
RlsWireFile *rls_wire_file_new(const char *path, const void *data, gsize size);
void rls_wire_file_free(RlsWireFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsWireFile, rls_wire_file_free)

/* The message that the whole file is. */
RlsWire rls_wire_file_get_message(RlsWireFile *self);
/* Call this after the walk. If the file was cut off or damaged, it adds a problem where used is TRUE, meaning
 * that something could be read, and fails otherwise. */
gboolean rls_wire_file_conclude(RlsWireFile *self, RlsSummary *summary, gboolean used, GError **error);

gboolean rls_wire_next(RlsWire *self);
/* The same for the items of a packed list, which have no tags: tag gives their type. */
gboolean rls_wire_next_packed(RlsWire *self, guint32 tag);

/* One of these three may follow a length-delimited field. The text is cut at RLS_MAX_NAME_BYTES and lasts
 * until the next text is asked for. */
RlsWire rls_wire_enter(const RlsWire *self);
const char *rls_wire_get_text(RlsWire *self);
/* For a file in memory. NULL if the field is cut off. */
const void *rls_wire_get_bytes(const RlsWire *self);

float rls_wire_get_float(const RlsWire *self);
