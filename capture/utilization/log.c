#include "capture/utilization/log.h"

#include <math.h>

#include "common/format.h"
#include "common/output.h"

#define HEADER "rls-utilization\t1"

/* The index merges as many readings into a row by then. */
enum {
    SINGLE_READINGS = 16384,
    READINGS_IN_LINE = 16
};

typedef struct {
    guint64 count;
    RlsReading sum; /* of the readings that await their line: the rates added, and the peaks of memory */
    guint rated[2]; /* those that had a percent, and watts */
} Series;

struct RlsLog {
    GString *pending;
    GPtrArray *devices; /* their keys, by number */
    GArray *series;     /* Series, by the same number */
    gint64 shift_us;
    gboolean merges;
    void (*observe)(const RlsReading *reading, gpointer data);
    gpointer observer;
};

static void put_text(RlsLog *self, const char *text)
{
    g_autofree char *line = rls_format_line(text ? text : "");
    g_string_append_printf(self->pending, "\t%s", line);
}

static void put_number(RlsLog *self, const char *format, double number)
{
    g_string_append_c(self->pending, '\t');
    if (isfinite(number))
        g_string_append_printf(self->pending, format, number);
}

RlsLog *rls_log_new(void)
{
    RlsLog *self = g_new(RlsLog, 1);
    *self = (RlsLog){g_string_new(HEADER), g_ptr_array_new_with_free_func(g_free),
                     g_array_new(FALSE, TRUE, sizeof(Series))};
    put_text(self, g_get_host_name());
    g_string_append_c(self->pending, '\n');
    return self;
}

void rls_log_set_shift(RlsLog *self, gint64 shift_ns)
{
    self->shift_us = shift_ns / 1000;
}

void rls_log_merge_late_readings(RlsLog *self)
{
    self->merges = TRUE;
}

void rls_log_set_observer(RlsLog *self, void (*observe)(const RlsReading *reading, gpointer data),
                          gpointer data)
{
    self->observe = observe;
    self->observer = data;
}

static guint find_device(RlsLog *self, const RlsReading *reading)
{
    g_autofree char *key =
        g_strdup_printf("%s %g", reading->uuid ? reading->uuid : reading->name, reading->cores);
    guint number = 0;
    if (g_ptr_array_find_with_equal_func(self->devices, key, g_str_equal, &number))
        return number;
    g_ptr_array_add(self->devices, g_steal_pointer(&key));
    g_array_set_size(self->series, self->devices->len);
    g_string_append(self->pending, "device");
    put_text(self, reading->name);
    put_text(self, reading->uuid);
    put_number(self, "%g", reading->cores);
    put_number(self, "%.0f", reading->memory_limit_bytes);
    g_string_append_c(self->pending, '\n');
    return self->devices->len - 1;
}

/* TRUE if the sum is complete, and has become the mean. */
static gboolean merge(Series *series, const RlsReading *reading)
{
    RlsReading *sum = &series->sum;
    if (series->count % READINGS_IN_LINE == 1)
        *series = (Series){series->count, {.memory_bytes = NAN, .pss_bytes = NAN}};
    sum->memory_bytes = fmax(sum->memory_bytes, reading->memory_bytes);
    sum->pss_bytes = fmax(sum->pss_bytes, reading->pss_bytes);
    const double rates[] = {reading->percent, reading->watts};
    double *const sums[] = {&sum->percent, &sum->watts};
    gboolean is_complete = series->count % READINGS_IN_LINE == 0;
    for (guint i = 0; i < G_N_ELEMENTS(rates); i++) {
        *sums[i] += isfinite(rates[i]) ? rates[i] : 0;
        series->rated[i] += isfinite(rates[i]) != 0;
        if (is_complete)
            *sums[i] = series->rated[i] ? *sums[i] / series->rated[i] : NAN;
    }
    return is_complete;
}

void rls_log_add(RlsLog *self, const RlsReading *reading)
{
    if (self->observe)
        self->observe(reading, self->observer);
    guint device = find_device(self, reading);
    Series *series = &g_array_index(self->series, Series, device);
    gboolean is_merged = ++series->count > SINGLE_READINGS && self->merges;
    if (is_merged && !merge(series, reading))
        return;
    reading = is_merged ? &series->sum : reading;
    g_string_append_printf(self->pending, "%u\t%" G_GINT64_FORMAT, device,
                           g_get_real_time() + self->shift_us);
    put_number(self, "%.4g", reading->percent);
    put_number(self, "%.0f", reading->memory_bytes);
    put_number(self, "%.0f", reading->pss_bytes);
    put_number(self, "%g", reading->watts);
    if (is_merged)
        put_number(self, "%g", READINGS_IN_LINE);
    g_string_append_c(self->pending, '\n');
}

GBytes *rls_log_take(RlsLog *self)
{
    GBytes *lines = g_string_free_to_bytes(self->pending);
    self->pending = g_string_new(NULL);
    return lines;
}

void rls_log_free(RlsLog *self)
{
    g_array_unref(self->series);
    g_ptr_array_unref(self->devices);
    g_string_free(self->pending, TRUE);
    g_free(self);
}
