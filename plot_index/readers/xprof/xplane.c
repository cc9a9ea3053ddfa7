/* An XSpace, the protobuf of TensorFlow's and JAX's profiler. A plane's names follow its events, so the file
 * is streamed twice: once for the names, and once for the events. */
#include <string.h>

#include "plot_index/analysis/int-map.h"
#include "plot_index/readers/wire.h"
#include "plot_index/readers/xprof/xprof-private.h"

enum {
    MAX_PLANES = 65536
};

/* Lines that start before this (1973) count from the start of profiling. */
#define FIRST_EPOCH_NS G_GINT64_CONSTANT(100000000000000000)

typedef struct {
    const char *name;
    gint64 start_ns;
} Line;

typedef struct {
    const char *name;
    GArray *lines;
    RlsIntMap events, stats; /* by id: the place in texts, counted from 1 */
} Plane;

typedef struct {
    const char *text;
    RlsXprofStat stat;
    guint name; /* counted from 1, once an event has used it */
} Text;

typedef struct {
    RlsXprof *trace;
    RlsXprofFile *file;
    GArray *planes, *texts;
    RlsSummary *kept; /* only for its texts, most of which no event uses */
    guint lines, unnamed;
    gint64 events;
    gboolean too_large;
} Reading;

static void plane_clear(gpointer data)
{
    Plane *plane = data;
    g_array_unref(plane->lines);
    rls_int_map_clear(&plane->events);
    rls_int_map_clear(&plane->stats);
}

static const char *keep(Reading *self, RlsWire *field)
{
    if (self->kept->excess)
        rls_summary_refuse(self->file->summary, "%s", self->kept->excess);
    return self->kept->excess ? "" : rls_summary_text(self->kept, rls_wire_get_text(field));
}

static Text *find_text(const Reading *self, const RlsIntMap *map, gint64 id)
{
    guint32 place = rls_int_map_get(map, id);
    return place ? &g_array_index(self->texts, Text, place - 1) : NULL;
}

/* The first pass */

/* An entry of the map of events' or of statistics' metadata. */
static void read_text(Reading *self, RlsWire entry, RlsIntMap *map)
{
    gint64 id = 0;
    Text text = {RLS_UNNAMED};
    while (rls_wire_next(&entry)) {
        if (entry.tag == RLS_WIRE_VARINT(1))
            id = entry.value;
        if (entry.tag != RLS_WIRE_BYTES(2))
            continue;
        /* A TPU's operation is named by its whole HLO text, and has a short name to display. */
        for (RlsWire metadata = rls_wire_enter(&entry); rls_wire_next(&metadata);)
            if (metadata.tag == RLS_WIRE_BYTES(2) || (metadata.tag == RLS_WIRE_BYTES(4) && *text.text == '%'))
                text.text = keep(self, &metadata);
    }
    for (guint i = 1; i < RLS_XPROF_N_STATS; i++)
        if (g_str_equal(text.text, rls_xprof_stat_names[i]))
            text.stat = i;
    g_array_append_val(self->texts, text);
    rls_int_map_set(map, id, self->texts->len);
}

static Line read_line_head(Reading *self, RlsWire message)
{
    Line line = {""};
    while (rls_wire_next(&message))
        if (message.tag == RLS_WIRE_BYTES(2))
            line.name = keep(self, &message);
        else if (message.tag == RLS_WIRE_VARINT(3))
            line.start_ns = message.value;
    return line;
}

/* An XStat. */
typedef struct {
    gint64 id, number, reference;
    const char *text;
} Stat;

/* kind is NULL for a statistic whose name the plane lacks. */
static Stat read_stat(const Reading *self, const Plane *plane, RlsWire message, const Text **kind)
{
    Stat stat = {.reference = RLS_UNKNOWN};
    while (rls_wire_next(&message)) {
        if (message.tag == RLS_WIRE_VARINT(1))
            stat.id = message.value;
        else if (message.tag == RLS_WIRE_VARINT(3) || message.tag == RLS_WIRE_VARINT(4))
            stat.number = message.value;
        else if (message.tag == RLS_WIRE_VARINT(7))
            stat.reference = message.value;
        else if (message.tag == RLS_WIRE_BYTES(5))
            stat.text = message.value <= 256 ? rls_wire_get_text(&message) : "";
    }
    *kind = find_text(self, &plane->stats, stat.id);
    const Text *referred =
        stat.reference == RLS_UNKNOWN ? NULL : find_text(self, &plane->stats, stat.reference);
    if (referred)
        stat.text = referred->text;
    return stat;
}

static void read_plane_head(Reading *self, RlsWire message)
{
    Plane plane = {"", g_array_new(FALSE, FALSE, sizeof(Line))};
    while (!self->too_large && rls_wire_next(&message)) {
        if (message.tag == RLS_WIRE_BYTES(2)) {
            plane.name = keep(self, &message);
        } else if (message.tag == RLS_WIRE_BYTES(3)) {
            Line line = read_line_head(self, rls_wire_enter(&message));
            g_array_append_val(plane.lines, line);
            self->lines++;
        } else if (message.tag == RLS_WIRE_BYTES(4) || message.tag == RLS_WIRE_BYTES(5)) {
            read_text(self, rls_wire_enter(&message),
                      message.tag == RLS_WIRE_BYTES(4) ? &plane.events : &plane.stats);
        } else if (message.tag == RLS_WIRE_BYTES(6)) {
            const Text *kind = NULL;
            Stat stat = read_stat(self, &plane, rls_wire_enter(&message), &kind);
            if (kind && g_str_equal(kind->text, "profile_start_time") && stat.number >= FIRST_EPOCH_NS &&
                stat.number < RLS_TIME_LIMIT)
                self->file->base_ns = stat.number;
        }
        self->too_large = self->lines > RLS_MAX_TRACKS || self->texts->len > 2 * RLS_MAX_LABELS ||
                          self->file->summary->excess;
    }
    g_array_append_val(self->planes, plane);
    self->too_large |= self->planes->len > MAX_PLANES;
}

static gboolean read_heads(Reading *self, GError **error)
{
    RlsXprofFile *file = self->file;
    g_autoptr(RlsWireFile) wire = rls_wire_file_open(file->path, error);
    if (!wire)
        return FALSE;
    for (RlsWire space = rls_wire_file_get_message(wire); !self->too_large && rls_wire_next(&space);) {
        if (space.tag == RLS_WIRE_BYTES(1))
            read_plane_head(self, rls_wire_enter(&space));
        else if (space.tag == RLS_WIRE_BYTES(2) || space.tag == RLS_WIRE_BYTES(3))
            rls_summary_add_problem(file->summary, file->path, NULL, "profiler-warning", 1,
                                    "the profiler noted: %.300s", rls_wire_get_text(&space));
        else if (space.tag == RLS_WIRE_BYTES(4) && !file->host)
            file->host = rls_summary_text(file->summary, rls_wire_get_text(&space));
    }
    if (self->too_large)
        return rls_fail(error, "%s: more than %d planes, %d lines or %d names", file->path, MAX_PLANES,
                        RLS_MAX_TRACKS, 2 * RLS_MAX_LABELS);
    return TRUE;
}

/* The second pass */

static guint name_event(Reading *self, const Plane *plane, gint64 id)
{
    Text *text = find_text(self, &plane->events, id);
    guint *name = text ? &text->name : &self->unnamed;
    if (G_UNLIKELY(!text))
        rls_summary_add_problem(self->file->summary, self->file->path, NULL, "unnamed-event", 1,
                                "the name of an event is missing from its plane; its time is kept");
    if (G_UNLIKELY(!*name))
        *name = rls_xprof_add_name(self->trace, text ? text->text : RLS_UNNAMED) + 1;
    return *name - 1;
}

static inline gint64 round_ps(guint64 ps)
{
    return (gint64)(ps / 1000 + (ps % 1000 >= 500));
}

static gboolean read_event(Reading *self, const Plane *plane, guint line, gint64 origin, RlsWire message)
{
    RlsXprofEvent event = {line, .step = RLS_UNKNOWN};
    gint64 id = 0, offset = 0, length = 0;
    gboolean aggregate = FALSE;
    while (rls_wire_next(&message)) {
        const Text *kind = NULL;
        if (message.tag == RLS_WIRE_VARINT(1)) {
            id = message.value;
        } else if (message.tag == RLS_WIRE_VARINT(2)) {
            offset = message.value;
        } else if (message.tag == RLS_WIRE_VARINT(3)) {
            length = message.value;
        } else if (message.tag == RLS_WIRE_VARINT(5)) {
            aggregate = TRUE;
        } else if (message.tag == RLS_WIRE_BYTES(4)) {
            Stat stat = read_stat(self, plane, rls_wire_enter(&message), &kind);
            if (kind && kind->stat)
                rls_xprof_event_set_stat(&event, kind->stat, stat.number, stat.text);
        }
    }
    if (message.broken)
        return TRUE;
    /* An offset may be negative; rounding from far below it keeps nested events nested. */
    const gint64 shift = G_GINT64_CONSTANT(1000000000000000000);
    gboolean timed = !aggregate && origin != RLS_UNKNOWN && offset > -shift && offset < 4 * shift &&
                     length >= 0 && length < 4 * shift;
    if (timed) {
        event.start = origin + round_ps(offset + shift) - shift / 1000;
        event.end = origin + round_ps(offset + shift + length) - shift / 1000;
    }
    if (!timed || event.end > RLS_TIME_LIMIT) {
        rls_summary_add_problem(self->file->summary, self->file->path, NULL,
                                aggregate ? "missing-time" : "impossible-time", 1, "%s; dropped",
                                aggregate ? "an event is a sum with no place in time"
                                          : "an event is negative in length, or lies too far off");
        return TRUE;
    }
    event.name = name_event(self, plane, id);
    self->events++;
    return rls_xprof_add(self->trace, &event);
}

static gboolean read_plane(Reading *self, const Plane *plane, RlsWire message)
{
    for (guint count = 0; count < plane->lines->len && rls_wire_next(&message);) {
        if (message.tag != RLS_WIRE_BYTES(3))
            continue;
        const Line *head = &g_array_index(plane->lines, Line, count++);
        guint line = rls_xprof_add_line(self->trace, plane->name, head->name);
        gint64 origin = head->start_ns < -FIRST_EPOCH_NS || head->start_ns > RLS_TIME_LIMIT ? RLS_UNKNOWN
                        : head->start_ns < FIRST_EPOCH_NS ? head->start_ns + self->file->base_ns
                                                          : head->start_ns;
        for (RlsWire events = rls_wire_enter(&message); rls_wire_next(&events);)
            if (events.tag == RLS_WIRE_BYTES(4) &&
                !read_event(self, plane, line, origin, rls_wire_enter(&events)))
                return FALSE;
    }
    return TRUE;
}

static gboolean read_events(Reading *self, GError **error)
{
    g_autoptr(RlsWireFile) wire = rls_wire_file_open(self->file->path, error);
    if (!wire)
        return FALSE;
    guint count = 0;
    for (RlsWire space = rls_wire_file_get_message(wire); rls_wire_next(&space);)
        if (space.tag == RLS_WIRE_BYTES(1) && count < self->planes->len &&
            !read_plane(self, &g_array_index(self->planes, Plane, count++), rls_wire_enter(&space)))
            return TRUE;
    return rls_wire_file_conclude(wire, self->file->summary, self->events > 0, error);
}

gboolean rls_xplane_read(RlsXprof *trace, RlsXprofFile *file, GError **error)
{
    g_autoptr(GArray) planes = g_array_new(FALSE, FALSE, sizeof(Plane));
    g_autoptr(GArray) texts = g_array_new(FALSE, FALSE, sizeof(Text));
    g_autoptr(RlsSummary) kept = rls_summary_new();
    g_array_set_clear_func(planes, plane_clear);
    Reading self = {trace, file, planes, texts, kept};
    file->format = "xplane";
    return read_heads(&self, error) && read_events(&self, error);
}

gboolean rls_xplane_recognise(const RlsHead *head)
{
    if (g_str_has_suffix(head->name, ".xplane.pb"))
        return TRUE;
    g_autoptr(RlsWireFile) wire = rls_wire_file_new(head->name, head->data, head->size);
    RlsWire space = rls_wire_file_get_message(wire);
    if (!rls_wire_next(&space) || space.tag != RLS_WIRE_BYTES(1))
        return FALSE;
    RlsWire plane = rls_wire_enter(&space);
    while (rls_wire_next(&plane) && plane.tag == RLS_WIRE_VARINT(1))
        continue;
    const char *name = !plane.broken && plane.tag == RLS_WIRE_BYTES(2) ? rls_wire_get_text(&plane) : "";
    return g_str_has_prefix(name, "/host:") || g_str_has_prefix(name, "/device:");
}
