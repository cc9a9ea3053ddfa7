/* The log of nvidia-smi --query-gpu=... --format=csv. */
#include <math.h>

#include "common/format.h"
#include "plot_index/readers/tabular/csv.h"

/* The rows of one sample are printed within this of each other. */
#define BURST_NS (40 * RLS_NS_PER_SECOND / 1000)

typedef struct {
    RlsSummary *summary;
    RlsPart *part;
    GTimeZone *zone;
    GRegex *date;
    int time, index, identity, percent, memory, limit, power; /* columns */
    GHashTable *numbers;                                      /* of GPUs, by identity */
    gint64 last_ns;
    guint place_in_burst;
    gboolean ends_in_unit; /* of the previous row */
    char date_order;       /* 'd' or 'm', once a date has shown which comes first */
} Reading;

static gboolean is_header(const RlsCsvRow *row)
{
    return rls_csv_find(row, "utilizationgpu", NULL) >= 0 ||
           (rls_csv_find(row, "memoryused", NULL) >= 0 && rls_csv_find(row, "timestamp", NULL) >= 0 &&
            strstr(rls_csv_get(row, rls_csv_find(row, "memoryused", NULL)), "[MiB]"));
}

static gint64 get_group(const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

/* nvidia-smi puts the year first; a spreadsheet may have put it last. */
static gboolean order_date(Reading *self, gint64 date[3], gboolean dotted)
{
    if (date[0] > 31)
        return TRUE;
    if (dotted || date[0] > 12 || date[1] > 12)
        self->date_order = dotted || date[0] > 12 ? 'd' : 'm';
    gint64 day = date[self->date_order != 'd'], month = date[self->date_order == 'd'];
    date[0] = date[2] < 100 ? 2000 + date[2] : date[2];
    date[1] = month;
    date[2] = day;
    return self->date_order || day == month;
}

static gboolean read_time(Reading *self, const RlsCsvRow *row, gint64 *time_ns, GError **error)
{
    const char *cell = rls_csv_get(row, self->time);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(self->date, cell, 0, &match))
        return FALSE;
    gint64 date[] = {get_group(match, 1), get_group(match, 3), get_group(match, 4)}, fraction = 0;
    g_autofree char *mark = g_match_info_fetch(match, 2), *decimals = g_match_info_fetch(match, 8);
    g_autofree char *half = g_match_info_fetch(match, 9), *offset = g_match_info_fetch(match, 10);
    if (!order_date(self, date, *mark == '.'))
        return rls_csv_fail(row, error, "'%s' may have its day or its month first; write the year first",
                            cell);
    gint64 hour = get_group(match, 5);
    if (half && *half)
        hour = hour % 12 + (g_ascii_tolower(*half) == 'p' ? 12 : 0);
    if (decimals && *decimals)
        rls_csv_parse_number(decimals, *decimals, "", 9, &fraction);
    g_autoptr(GTimeZone) stated = offset && *offset ? g_time_zone_new_identifier(offset) : NULL;
    g_autoptr(GDateTime) time = g_date_time_new(stated ? stated : self->zone, date[0], date[1], date[2], hour,
                                                get_group(match, 6), (double)get_group(match, 7));
    if (!time || date[0] < 1970 || date[0] > 2100)
        return FALSE;
    *time_ns = g_date_time_to_unix(time) * RLS_NS_PER_SECOND + fraction;
    return TRUE;
}

static const char *name_device(Reading *self, const RlsCsvRow *row, gint64 time_ns)
{
    gint64 number = 0;
    if (self->index >= 0)
        return rls_csv_parse_number(rls_csv_get(row, self->index), '.', "", 0, &number)
                   ? rls_summary_printf(self->summary, "GPU %" G_GINT64_FORMAT, number)
                   : NULL;
    if (self->identity >= 0) {
        gpointer identity = (gpointer)rls_summary_text(self->summary, rls_csv_get(row, self->identity));
        if (!g_hash_table_contains(self->numbers, identity))
            g_hash_table_insert(self->numbers, identity, GUINT_TO_POINTER(g_hash_table_size(self->numbers)));
        return rls_summary_printf(self->summary, "GPU %u",
                                  GPOINTER_TO_UINT(g_hash_table_lookup(self->numbers, identity)));
    }
    gboolean follows = self->last_ns != RLS_UNKNOWN && ABS(time_ns - self->last_ns) < BURST_NS;
    self->place_in_burst = follows ? self->place_in_burst + 1 : 0;
    self->last_ns = time_ns;
    if (follows)
        rls_csv_add_problem(row, self->summary, "unnumbered-gpus",
                            "rows within 40 ms are taken for further GPUs; add 'index' to --query-gpu");
    return rls_summary_printf(self->summary, "GPU %u", self->place_in_burst);
}

/* In thousandths. nvidia-smi prints two decimals at most, so three digits after a mark are thousands. */
static gboolean read_value(const RlsCsvRow *row, int column, const char *unit, gint64 *value)
{
    const char *cell = rls_csv_get(row, column);
    gint64 other = RLS_UNKNOWN;
    *value = RLS_UNKNOWN;
    if (rls_csv_is_missing(cell))
        return TRUE;
    rls_csv_parse_number(cell, '.', unit, 3, value);
    rls_csv_parse_number(cell, ',', unit, 3, &other);
    *value = MAX(*value, other);
    return *value >= 0 && *value < G_GINT64_CONSTANT(1) << 40;
}

static double from_thousandths(gint64 value)
{
    return value == RLS_UNKNOWN ? NAN : (double)value / 1000;
}

static gint64 to_bytes(gint64 thousandths_of_mib)
{
    return thousandths_of_mib == RLS_UNKNOWN ? RLS_UNKNOWN : thousandths_of_mib * (1 << 20) / 1000;
}

static void start(Reading *self, const RlsCsvRow *row)
{
    self->time = rls_csv_find(row, "timestamp", NULL);
    self->index = rls_csv_find(row, "index", NULL);
    self->identity = rls_csv_find(row, "uuid", "gpuuuid", "pcibusid", "gpubusid", NULL);
    self->percent = rls_csv_find(row, "utilizationgpu", NULL);
    self->memory = rls_csv_find(row, "memoryused", NULL);
    self->limit = rls_csv_find(row, "memorytotal", NULL);
    self->power = rls_csv_find(row, "powerdraw", "powerdrawaverage", "powerdrawinstant", NULL);
    self->part =
        rls_summary_add_part(self->summary, row->path, "nvidia-smi", RLS_GRADE_TIMELESS, RLS_GROUP_FILE);
    RLS_PART_ADD(self->part, RLS_ROWS_ARTIFACTS, RlsArtifact, .path = self->part->path);
    if (self->time < 0)
        rls_summary_add_problem(self->summary, row->path, NULL, "missing-time", 1,
                                "the samples have no times; add 'timestamp' to --query-gpu");
}

/* A log that is still being written can end in the middle of a number. */
static gboolean is_cut(Reading *self, const RlsCsvRow *row)
{
    const char *last = rls_csv_get(row, (int)row->header->len - 1);
    gboolean had_unit = self->ends_in_unit;
    self->ends_in_unit = *last && !g_ascii_isdigit(last[strlen(last) - 1]);
    return !row->whole && (!*last || (had_unit && !self->ends_in_unit));
}

static gboolean take_row(const RlsCsvRow *row, gpointer data, GError **error)
{
    Reading *self = data;
    if (!self->part)
        start(self, row);
    gint64 time_ns = RLS_UNKNOWN, percent = 0, memory = 0, limit = 0, milliwatts = 0;
    gboolean sound = !is_cut(self, row) && row->cells->len > 1 && row->cells->len <= row->header->len &&
                     read_value(row, self->percent, "%", &percent) && percent <= 100000 &&
                     read_value(row, self->memory, "MiB", &memory) &&
                     (self->time < 0 || read_time(self, row, &time_ns, error));
    const char *device = sound ? name_device(self, row, time_ns) : NULL;
    if (device) {
        RlsUtilization *sample =
            rls_part_add_utilization(self->part, NULL, device, time_ns, from_thousandths(percent));
        sample->memory_bytes = to_bytes(memory);
        if (read_value(row, self->limit, "MiB", &limit))
            sample->memory_limit_bytes = to_bytes(limit);
        if (read_value(row, self->power, "W", &milliwatts))
            sample->watts = from_thousandths(milliwatts);
        if (g_str_has_prefix(rls_csv_get(row, self->identity), "GPU-"))
            sample->uuid = rls_summary_text(self->summary, rls_csv_get(row, self->identity));
    } else if (!*error)
        rls_csv_add_problem(row, self->summary, "bad-sample",
                            "a row is cut off, or its time, index or values cannot be read; dropped");
    return !*error && (rls_part_has_room_for_sample(self->part, self->summary) ||
                       rls_csv_fail(row, error, "%s", self->summary->excess));
}

static const RlsCsvFormat format = {is_header, take_row};

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GRegex) date =
        g_regex_new("^(\\d{1,4})([-/.])(\\d\\d?)[-/.](\\d{1,4}),?[ T]+(\\d\\d?):(\\d\\d):(\\d\\d)([.,]\\d+)?"
                    " ?([AP]M)? ?(Z|[-+]\\d\\d:?\\d\\d)?$",
                    G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
    Reading self = {unit->summary, NULL, zone, date, .numbers = numbers, .last_ns = RLS_UNKNOWN};
    if (!rls_csv_read(&format, unit->paths[0], &self, error))
        return FALSE;
    if (self.part && !self.part->rows[RLS_ROWS_UTILIZATION])
        return rls_fail(error,
                        "%s: no row could be read; each needs the header's columns, and a time such as "
                        "2020/11/12 13:48:11.412",
                        unit->paths[0]);
    if (!self.part)
        rls_summary_add_problem(unit->summary, unit->paths[0], NULL, RLS_PROBLEM_NO_SAMPLES, 1,
                                "the log is empty: it has a header and no samples");
    return TRUE;
}

static gboolean recognise(const RlsHead *head)
{
    return rls_csv_recognise(&format, head);
}

const RlsReader rls_nvidia_smi_reader = {"nvidia-smi", recognise, NULL, read_unit};
