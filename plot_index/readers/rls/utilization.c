/* utilization_<n>.tsv, from rls-util-sampler. A long run is thinned out, so that the index stays small. */
#include <math.h>
#include <string.h>

#include "plot_index/model/times.h"
#include "plot_index/readers/reader.h"

#define FORMAT "rls-utilization"
#define VERSION 1
#define MAX_ROWS 2048 /* of a device */
#define MAX_DEVICES 1024
#define MAX_READINGS_IN_LINE 64
#define MAX_BYTES 9e18
#define BUFFER_SIZE 65536

/* The fields of a sample's line. A device's line has fewer. */
enum {
    DEVICE,
    TIME,
    PERCENT,
    MEMORY,
    PSS,
    WATTS,
    READINGS, /* that the line stands for; absent for one */
    N_FIELDS
};
enum {
    NAME = 1,
    UUID,
    CORES,
    LIMIT,
    N_DEVICE_FIELDS
};

typedef struct {
    double sum, count;
} Mean;

/* Consecutive samples: the last one's time, the means of the rates and the peaks of memory. */
typedef struct {
    gint64 time_ns;
    Mean percent, watts;
    double memory, pss;
} Bucket;

typedef struct {
    RlsUtilization model;
    GArray *buckets;
    guint64 samples, width; /* in all, and in a full bucket */
} Device;

typedef struct {
    RlsSummary *summary;
    RlsPart *part;
    GArray *devices;
    gint64 line;
} Reading;

static void device_clear(gpointer device)
{
    g_array_unref(((Device *)device)->buckets);
}

/* An empty field is NaN. */
static gboolean parse_number(const char *text, double *number)
{
    char *end = NULL;
    *number = *text ? g_ascii_strtod(text, &end) : NAN;
    return !*text || (!*end && *number >= 0 && *number <= MAX_BYTES);
}

static gint64 to_bytes(double number)
{
    return isnan(number) ? RLS_UNKNOWN : (gint64)number;
}

static gboolean add_device(Reading *self, char **fields)
{
    double cores, limit;
    if (self->devices->len == MAX_DEVICES || !parse_number(fields[CORES], &cores) ||
        !parse_number(fields[LIMIT], &limit))
        return FALSE;
    Device device = {{self->part->machine, rls_summary_text(self->summary, fields[NAME]),
                      .memory_limit_bytes = to_bytes(limit), .cores = cores,
                      .uuid = *fields[UUID] ? rls_summary_text(self->summary, fields[UUID]) : NULL},
                     g_array_new(FALSE, FALSE, sizeof(Bucket)),
                     .width = 1};
    g_array_append_val(self->devices, device);
    return TRUE;
}

static Bucket merge(Bucket a, Bucket b)
{
    return (Bucket){b.time_ns,
                    {a.percent.sum + b.percent.sum, a.percent.count + b.percent.count},
                    {a.watts.sum + b.watts.sum, a.watts.count + b.watts.count},
                    fmax(a.memory, b.memory),
                    fmax(a.pss, b.pss)};
}

static void add_to_buckets(Device *device, Bucket sample)
{
    Bucket *buckets = (Bucket *)device->buckets->data;
    if (device->samples++ % device->width) {
        buckets[device->buckets->len - 1] = merge(buckets[device->buckets->len - 1], sample);
        return;
    }
    if (device->buckets->len == MAX_ROWS) {
        for (guint i = 0; i < MAX_ROWS / 2; i++)
            buckets[i] = merge(buckets[2 * i], buckets[2 * i + 1]);
        g_array_set_size(device->buckets, MAX_ROWS / 2);
        device->width *= 2;
    }
    g_array_append_val(device->buckets, sample);
}

static Mean to_mean(double number)
{
    return isnan(number) ? (Mean){0} : (Mean){number, 1};
}

static gboolean add_sample(Reading *self, char **fields)
{
    double values[N_FIELDS];
    for (int i = 0; i < N_FIELDS; i++)
        if (!parse_number(fields[i], &values[i]))
            return FALSE;
    if (!(values[DEVICE] < self->devices->len && values[TIME] * 1000 <= (double)RLS_TIME_LIMIT))
        return FALSE;
    for (int i = 0; i < (values[READINGS] >= 1 ? (int)fmin(values[READINGS], MAX_READINGS_IN_LINE) : 1); i++)
        add_to_buckets(&g_array_index(self->devices, Device, (guint)values[DEVICE]),
                       (Bucket){(gint64)values[TIME] * 1000, to_mean(values[PERCENT]), to_mean(values[WATTS]),
                                values[MEMORY], values[PSS]});
    return TRUE;
}

/* Fields beyond those that we know are passed over. */
static gboolean read_line(Reading *self, char *line, GError **error)
{
    char *fields[N_FIELDS] = {[READINGS] = ""};
    guint count = 0;
    line[strcspn(line, "\r")] = '\0';
    while (line && count < N_FIELDS)
        fields[count++] = strsep(&line, "\t");
    if (++self->line == 1) {
        gint64 version = count > 1 ? g_ascii_strtoll(fields[1], NULL, 10) : 0;
        if (version > VERSION)
            return rls_fail(error,
                            "%s: is in version %" G_GINT64_FORMAT
                            " of the sampler's format, and this rls reads up to version %d; upgrade rls",
                            self->part->path, version, VERSION);
        if (count < 3 || version < 1)
            return rls_fail(error, "%s: line 1 lacks the version or the machine, so the file is damaged",
                            self->part->path);
        self->part->machine = rls_summary_text(self->summary, fields[2]);
        return TRUE;
    }
    gboolean understood = g_str_equal(fields[0], "device")
                              ? count >= N_DEVICE_FIELDS && add_device(self, fields)
                              : count >= READINGS && add_sample(self, fields);
    if (understood || (count == 1 && !*fields[0]))
        return TRUE;
    /* The devices after it would take the wrong numbers. */
    if (g_str_equal(fields[0], "device"))
        return rls_fail(error, "%s: line %" G_GINT64_FORMAT ": the device is damaged, or one more than %d",
                        self->part->path, self->line, MAX_DEVICES);
    g_autofree char *place = g_strdup_printf("line %" G_GINT64_FORMAT, self->line);
    rls_summary_add_problem(self->summary, self->part->path, place, "bad-sample", 1,
                            "a line is no sample; dropped");
    return TRUE;
}

static gboolean read_lines(Reading *self, RlsSource *source, GError **error)
{
    g_autofree char *buffer = g_malloc(BUFFER_SIZE);
    gsize held = 0;
    for (gssize got; (got = rls_source_read(source, buffer + held, BUFFER_SIZE - held, error)) != 0;) {
        if (got < 0)
            return FALSE;
        char *line = buffer, *end = buffer + held + got;
        for (char *stop; (stop = memchr(line, '\n', end - line)); line = stop + 1) {
            *stop = '\0';
            if (!read_line(self, line, error))
                return FALSE;
        }
        held = end - line;
        if (held == BUFFER_SIZE)
            return rls_fail(error,
                            "%s: line %" G_GINT64_FORMAT " is longer than %d bytes, so the file is damaged",
                            self->part->path, self->line + 1, BUFFER_SIZE);
        memmove(buffer, line, held);
    }
    if (held)
        rls_summary_add_problem(self->summary, self->part->path, NULL, "truncated", 1,
                                "the last line is cut short; dropped");
    return TRUE;
}

static void add_rows(RlsPart *part, const Device *device)
{
    for (guint i = 0; i < device->buckets->len; i++) {
        const Bucket *bucket = &g_array_index(device->buckets, Bucket, i);
        RlsUtilization row = device->model;
        row.time_ns = bucket->time_ns;
        row.percent = bucket->percent.count > 0 ? bucket->percent.sum / bucket->percent.count : NAN;
        row.watts = bucket->watts.count > 0 ? bucket->watts.sum / bucket->watts.count : NAN;
        row.memory_bytes = to_bytes(bucket->memory);
        row.pss_bytes = to_bytes(bucket->pss);
        rls_part_add_row(part, RLS_ROWS_UTILIZATION, &row, sizeof row);
    }
}

static gboolean read_file(const RlsUnit *unit, GError **error)
{
    g_autoptr(RlsSource) source = rls_source_open(unit->paths[0], error);
    if (!source)
        return FALSE;
    g_autoptr(GArray) devices = g_array_new(FALSE, FALSE, sizeof(Device));
    g_array_set_clear_func(devices, device_clear);
    RlsPart *part =
        rls_summary_add_part(unit->summary, unit->paths[0], FORMAT, RLS_GRADE_TIMELESS, RLS_GROUP_FOLDER);
    if (!read_lines(&(Reading){unit->summary, part, devices}, source, error))
        return FALSE;
    for (guint i = 0; i < devices->len; i++)
        add_rows(part, &g_array_index(devices, Device, i));
    return TRUE;
}

static gboolean recognise(const RlsHead *head)
{
    return g_str_has_prefix(head->data, FORMAT "\t");
}

const RlsReader rls_utilization_reader = {FORMAT, recognise, NULL, read_file};
