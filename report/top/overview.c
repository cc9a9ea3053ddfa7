#include "report/top/overview.h"

#include <math.h>

#include "common/format.h"
#include "report/top/status.h"

#define GAP 2
#define PERCENT_WIDTH 4
#define LEAST_SHARE 0.005
#define LOG_SHARES 8
#define MOST_SHARES 12
#define MOST_NAME_WIDTH 28
#define LEAST_LINE_WIDTH 12
#define LEAST_BAR_WIDTH 8
#define MOST_BAR_WIDTH 40
/* A narrower screen has no room for the waits beside the operations. */
#define TWO_LISTS_WIDTH 50
#define MOST_LISTED_GPUS 8
#define UNIT_WIDTH 80
#define DEVICES_HEIGHT 9

static char *format_rate(double rate)
{
    if (isnan(rate))
        return g_strdup("");
    return rate >= 99.95 ? rls_format_integer(llround(rate))
                         : g_strdup_printf(rate >= 1e-4 ? "%#.3g" : "%.2g", rate);
}

static char *format_steps(double steps)
{
    return isnan(steps) ? g_strdup("") : rls_format_integer(llround(steps));
}

static char *format_percent(double share)
{
    return isnan(share) ? g_strdup("") : g_strdup_printf("%.0f%%", 100 * fmin(share, 1e4));
}

/* With a plain space, which every terminal has. */
static char *format_bytes(double bytes)
{
    if (!(bytes >= 0 && bytes < 1e18))
        return g_strdup("");
    double mebibytes = bytes / 0x1p20, gibibytes = bytes / 0x1p30;
    return mebibytes < 999.5 ? g_strdup_printf("%.0f MiB", mebibytes)
                             : g_strdup_printf("%.*f GiB", gibibytes < 99.95, gibibytes);
}

static void add_optional(RlsScreen *screen, RlsInk ink, char *text)
{
    g_autofree char *taken = text;
    rls_screen_add_optional(screen, ink, taken);
}

static void add_time_left(RlsScreen *screen, const RlsProcessGroup *driver, gboolean is_running)
{
    double share = driver->steps / driver->total_steps;
    double seconds = (driver->total_steps - driver->steps) / driver->lasting_rate;
    g_autofree char *time = is_running && !driver->has_stalled && seconds > 0 && seconds < 1e10
                                ? rls_format_duration(seconds)
                                : NULL;
    if (time)
        add_optional(screen, RLS_INK_STRONG, g_strconcat(time, " left", NULL));
    add_optional(screen, RLS_INK_PLAIN, format_percent(floor(100 * share) / 100));
    if (screen->width - screen->column > LEAST_BAR_WIDTH) {
        screen->column++;
        rls_screen_add_bar(screen, MOST_BAR_WIDTH, share, TRUE);
    }
}

static void add_progress(RlsScreen *screen, const RlsProcessGroup *driver, gboolean is_running)
{
    if (!driver->reporters) {
        rls_screen_add_paragraph(screen, RLS_INK_PLAIN, "The job has reported no progress.");
        return;
    }
    g_autofree char *rate = format_rate(driver->rate), *steps = format_steps(driver->steps),
                    *total = format_steps(driver->total_steps);
    const RlsWatchedProcess *first = driver->members->pdata[0];
    const char *each = driver->reporters == 1 ? "" : first->state->has_rank ? " per rank" : " per worker";
    const char *unit =
        first->state->progress && screen->width >= UNIT_WIDTH ? first->state->progress->unit : "";
    unit = g_str_equal(unit, "environment") ? " env" : g_str_equal(unit, "optimizer") ? " optimizer" : "";
    if (*rate)
        add_optional(screen, RLS_INK_STRONG, g_strconcat(rate, unit, " steps/s", each, NULL));
    add_optional(screen, RLS_INK_PLAIN, g_strconcat("step ", steps, *total ? " of " : "", total, NULL));
    if (*total)
        add_time_left(screen, driver, is_running);
    rls_screen_end_line(screen);
}

/* The CPUs, or the GPUs, of all hosts. The sums leave out the devices that do not tell. */
typedef struct {
    guint count;
    double cores, busy; /* a GPU counts as one core */
    double memory_bytes, memory_limit_bytes;
    double shares[MOST_LISTED_GPUS];
} DeviceTotals;

static gboolean is_known(double number)
{
    return number >= 0 && number < 1e18;
}

static void add_device(DeviceTotals *totals, const Rls__Live__Device *device)
{
    double cores = device->is_gpu ? 1 : device->cores,
           share = is_known(device->percent) ? device->percent / 100 : NAN;
    if (totals->count++ < MOST_LISTED_GPUS)
        totals->shares[totals->count - 1] = share;
    if (is_known(cores) && !isnan(share)) {
        totals->cores += cores;
        totals->busy += cores * share;
    }
    if (is_known(device->memory_bytes) && is_known(device->memory_limit_bytes)) {
        totals->memory_bytes += device->memory_bytes;
        totals->memory_limit_bytes += device->memory_limit_bytes;
    }
}

static DeviceTotals add_up_devices(const RlsWatchedRun *run, gboolean are_gpus)
{
    DeviceTotals totals = {0};
    for (guint i = 0; i < run->hosts->len; i++) {
        const Rls__Live__Host *state = ((const RlsWatchedHost *)run->hosts->pdata[i])->state;
        for (gsize j = 0; state && j < state->n_devices; j++)
            if ((state->devices[j]->is_gpu != 0) == are_gpus)
                add_device(&totals, state->devices[j]);
    }
    return totals;
}

static char *describe_memory(const char *before, const DeviceTotals *totals)
{
    g_autofree char *used = format_bytes(totals->memory_bytes),
                    *limit = format_bytes(totals->memory_limit_bytes);
    return totals->memory_limit_bytes > 0 ? g_strconcat(before, used, " of ", limit, NULL) : g_strdup("");
}

/* A few are listed, as a job may use only one of its host's. */
static char *describe_gpus(const DeviceTotals *gpus)
{
    GString *text = g_string_new(gpus->count > 1 ? "GPUs" : "GPU");
    if (gpus->count > MOST_LISTED_GPUS)
        g_string_printf(text, "%u GPUs", gpus->count);
    for (guint i = 0; i < (gpus->count > MOST_LISTED_GPUS ? 1 : gpus->count); i++) {
        g_autofree char *busy =
            format_percent(gpus->count > MOST_LISTED_GPUS ? gpus->busy / gpus->cores : gpus->shares[i]);
        g_string_append_printf(text, " %s", *busy ? busy : "?");
    }
    g_autofree char *memory = describe_memory(", ", gpus);
    return g_string_free(g_string_append(text, memory), FALSE);
}

static void add_flowing(RlsScreen *screen, char *text)
{
    g_autofree char *taken = text;
    if (*taken && !rls_screen_add_optional(screen, RLS_INK_PLAIN, taken)) {
        rls_screen_end_line(screen);
        rls_screen_add_optional(screen, RLS_INK_PLAIN, taken);
    }
}

static void add_devices(RlsScreen *screen, const RlsWatchedRun *run)
{
    DeviceTotals cpus = add_up_devices(run, FALSE), gpus = add_up_devices(run, TRUE);
    if (cpus.cores > 0)
        add_flowing(screen, g_strdup_printf("CPU %.1f of %g core%s", cpus.busy, cpus.cores,
                                            cpus.cores == 1 ? "" : "s"));
    add_flowing(screen, describe_memory("Memory ", &cpus));
    if (gpus.count)
        add_flowing(screen, describe_gpus(&gpus));
    if (screen->column)
        rls_screen_end_line(screen);
}

/* The table of processes */

enum {
    NAME,
    HOST,
    RATE,
    STEP,
    CPU,
    MEMORY,
    WAITING,
    LINE,
    COLUMNS,
};

static const guint drop_order[] = {HOST, STEP, MEMORY, WAITING, CPU, LINE, RATE};

static const RlsRecentShare *get_share(const GArray *shares, guint index)
{
    return &g_array_index(shares, RlsRecentShare, index);
}

static char *describe_waiting(const RlsProcessGroup *group, const RlsRecentProfile *profile)
{
    const RlsWatchedProcess *first = group->members->pdata[0];
    if (group->members->len == 1 && (first->host->health != RLS_HOST_RUNNING || first->state->is_stopped))
        return g_strdup(first->state->is_stopped ? "stopped" : "stale");
    if (!profile->waits->len)
        return format_percent(profile->waiting_share);
    g_autofree char *percent = format_percent(get_share(profile->waits, 0)->share);
    return get_share(profile->waits, 0)->share < LEAST_SHARE
               ? g_strdup("0%")
               : g_strconcat(percent, " ", get_share(profile->waits, 0)->name, NULL);
}

/* All that a line calls counts for it. Without own code, or without stacks, the operation says more. */
static const char *find_top_line(const RlsRecentProfile *profile)
{
    g_autoptr(GHashTable) totals = g_hash_table_new(NULL, NULL);
    const char *top = NULL;
    gsize most = 0;
    for (guint i = 0; i < profile->lines->len; i++) {
        const RlsRecentShare *line = get_share(profile->lines, i);
        gsize total = GPOINTER_TO_SIZE(g_hash_table_lookup(totals, line->name)) + (gsize)(1e6 * line->share);
        g_hash_table_insert(totals, (gpointer)line->name, GSIZE_TO_POINTER(total));
        top = total > most ? line->name : top;
        most = MAX(most, total);
    }
    return top || !profile->operations->len ? top : get_share(profile->operations, 0)->name;
}

static GStrv fill_row(RlsSnapshot *snapshot, const RlsProcessGroup *group)
{
    g_auto(RlsRecentProfile) profile = rls_process_group_profile(group, snapshot);
    const RlsWatchedProcess *first = group->members->pdata[0];
    const char *line = find_top_line(&profile);
    char *cells[COLUMNS + 1] = {
        [NAME] = g_strdup(group->name),
        [HOST] = g_strdup(snapshot->run->hosts->len > 1 && group->members->len == 1 ? first->host->name : ""),
        [RATE] = format_rate(group->rate),
        [STEP] = format_steps(group->steps),
        [CPU] = format_percent(group->cores),
        [MEMORY] = format_bytes(group->memory_bytes),
        [WAITING] = describe_waiting(group, &profile),
        [LINE] = g_strdup(line ? line : ""),
    };
    return g_memdup2(cells, sizeof cells);
}

static int add_up_widths(const int *widths)
{
    int total = -GAP;
    for (guint column = 0; column < COLUMNS; column++)
        total += widths[column]
                     ? (column == LINE ? MIN(widths[LINE], LEAST_LINE_WIDTH) : widths[column]) + GAP
                     : 0;
    return total;
}

/* An empty column gets no width. */
static void fit_columns(const char *const *titles, const GPtrArray *rows, int room, int *widths)
{
    for (guint column = 0; column < COLUMNS; column++) {
        int widest = 0;
        for (guint i = 0; i < rows->len; i++) {
            int width = rls_screen_measure(((GStrv)rows->pdata[i])[column]);
            widest = MAX(widest, width);
        }
        widths[column] = widest ? MAX(widest, (int)strlen(titles[column])) : 0;
    }
    widths[NAME] = MIN(widths[NAME], MAX(MIN(MOST_NAME_WIDTH, room / 3), (int)strlen(titles[NAME])));
    widths[HOST] = MIN(widths[HOST], MOST_NAME_WIDTH / 2);
    for (gsize i = 0; i < G_N_ELEMENTS(drop_order) && add_up_widths(widths) > room; i++)
        widths[drop_order[i]] = 0;
}

static void add_row(RlsScreen *screen, RlsInk ink, const char *const *cells, const int *widths)
{
    for (guint column = 0; column < COLUMNS; column++) {
        gboolean is_number = column >= RATE && column <= MEMORY;
        if (!widths[column])
            continue;
        rls_screen_add_cell(screen, ink == RLS_INK_CHOSEN && column != NAME ? RLS_INK_PLAIN : ink,
                            is_number ? -widths[column] : widths[column], cells[column]);
        screen->column += GAP;
    }
    rls_screen_end_line(screen);
}

/* Of more groups than there is room for, those around the chosen one. */
static void add_table(RlsScreen *screen, RlsSnapshot *snapshot, const GPtrArray *groups, int chosen, int room)
{
    int count = (int)groups->len, shown = MIN(count, room);
    int first = CLAMP(chosen - shown / 2, 0, count - shown), margin = chosen >= 0 && count > 1 ? 2 : 0;
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (int i = 0; i < shown; i++)
        g_ptr_array_add(rows, fill_row(snapshot, groups->pdata[first + i]));
    g_autofree char *range = shown > 1 ? g_strdup_printf("%d-%d of %d", first + 1, first + shown, count)
                                       : g_strdup_printf("%d of %d", first + 1, count);
    const char *titles[COLUMNS] = {shown < count ? range : "Process",
                                   "Host",
                                   "Steps/s",
                                   "Step",
                                   "CPU",
                                   "Memory",
                                   "Waiting",
                                   "Mostly at"};
    int widths[COLUMNS];
    fit_columns(titles, rows, screen->width - margin, widths);
    screen->column = margin;
    add_row(screen, RLS_INK_QUIET, titles, widths);
    for (int i = 0; i < shown; i++) {
        gboolean is_chosen = margin && first + i == chosen;
        rls_screen_add_cell(screen, RLS_INK_STRONG, margin, is_chosen ? ">" : "");
        add_row(screen, is_chosen ? RLS_INK_CHOSEN : RLS_INK_PLAIN, rows->pdata[i], widths);
    }
}

/* The chosen group */

static int count_shown(const GArray *shares, int most)
{
    int count = 0;
    while (count < most && count < (int)shares->len && get_share(shares, count)->share >= LEAST_SHARE)
        count++;
    return count;
}

static void add_percent(RlsScreen *screen, double share)
{
    g_autofree char *percent = format_percent(share);
    rls_screen_add_cell(screen, RLS_INK_PLAIN, -PERCENT_WIDTH, percent);
    screen->column++;
}

static void add_bar_row(RlsScreen *screen, const GArray *shares, int row, int count, int width)
{
    int end = screen->column + width, name_width = 0;
    for (int i = 0; i < count; i++) {
        int own = rls_screen_measure(get_share(shares, i)->name);
        name_width = MAX(name_width, own);
    }
    if (row < count) {
        add_percent(screen, get_share(shares, row)->share);
        rls_screen_add_cell(screen, RLS_INK_PLAIN, CLAMP(end - screen->column, 0, name_width),
                            get_share(shares, row)->name);
        screen->column++;
        if (end - screen->column >= LEAST_BAR_WIDTH / 2)
            rls_screen_add_bar(screen, MIN(end - screen->column, MOST_BAR_WIDTH),
                               get_share(shares, row)->share, FALSE);
    }
    screen->column = end + GAP;
}

static void add_operations_and_waits(RlsScreen *screen, const RlsProcessGroup *group,
                                     const RlsRecentProfile *profile, int most)
{
    int operations = count_shown(profile->operations, most);
    gboolean has_waits = screen->width >= TWO_LISTS_WIDTH && !isnan(profile->waiting_share);
    int waits = has_waits ? count_shown(profile->waits, most) : 0;
    int width = has_waits ? MIN(screen->width * 3 / 5, MOST_NAME_WIDTH + MOST_BAR_WIDTH) : screen->width;
    const RlsWatchedProcess *first = group->members->pdata[0];
    g_autofree char *title =
        g_strdup_printf("Operations of %s%s%s, last %.*f s", group->name, *first->state->phase ? " in " : "",
                        first->state->phase, group->recent_seconds < 0.95, group->recent_seconds);
    rls_screen_add_cell(screen, RLS_INK_STRONG, width, title);
    screen->column += GAP;
    if (has_waits)
        rls_screen_add(screen, RLS_INK_STRONG, waits ? "Waits" : "No waits");
    rls_screen_end_line(screen);
    for (int row = 0; row < MAX(operations, waits); row++) {
        add_bar_row(screen, profile->operations, row, operations, width);
        add_bar_row(screen, profile->waits, row, waits, screen->width - screen->column);
        rls_screen_end_line(screen);
    }
}

static void add_lines(RlsScreen *screen, const GArray *lines, int most)
{
    rls_screen_add(screen, RLS_INK_STRONG, "Hot lines");
    rls_screen_end_line(screen);
    for (int row = 0; row < count_shown(lines, most); row++) {
        const RlsRecentShare *line = get_share(lines, row);
        add_percent(screen, line->share);
        int room = screen->width - screen->column, width = rls_screen_measure(line->name);
        gboolean has_callee = line->callee && room >= 3 * LEAST_LINE_WIDTH;
        int most_width = has_callee ? MAX(room - rls_screen_measure(line->callee) - 4, room / 2) : room;
        rls_screen_add_cell(screen, RLS_INK_PLAIN, CLAMP(most_width, 0, width), line->name);
        if (has_callee)
            rls_screen_add(screen, RLS_INK_QUIET, " in %s", line->callee);
        rls_screen_end_line(screen);
    }
}

static const char *explain_mode(const RlsProcessGroup *group)
{
    const RlsWatchedProcess *first = group->members->pdata[0];
    return rls_watched_process_has_mode(first, "off") ? "Mode off records no operations, waits or lines."
           : rls_watched_process_has_mode(first, "trace")
               ? "Mode trace records no lines, and no causes of waits."
               : NULL;
}

/* How many rows each of the three parts gets. */
typedef struct {
    int groups, shares, lines;
    int spacing;
} Rows;

/* They get a row each in turn, so that a low screen shows the top of all. */
static Rows share_out(Rows wanted, int room)
{
    int spacing = room >= 12;
    Rows rows = {.spacing = spacing};
    int *given[] = {&rows.groups, &rows.shares, &rows.lines},
        limits[] = {wanted.groups, wanted.shares, wanted.lines};
    for (gboolean grows = TRUE; grows;) {
        grows = FALSE;
        for (gsize i = 0; i < G_N_ELEMENTS(given); i++) {
            int cost = *given[i] ? 1 : 2 + spacing;
            if (*given[i] < limits[i] && cost <= room) {
                ++*given[i];
                room -= cost;
                grows = TRUE;
            }
        }
    }
    return rows;
}

static void add_space(RlsScreen *screen, Rows rows)
{
    screen->row += rows.spacing;
}

void rls_overview_add(RlsScreen *screen, RlsSnapshot *snapshot, const GPtrArray *groups, int chosen)
{
    rls_status_add_title(screen, snapshot);
    rls_status_add_notices(screen, snapshot, groups);
    if (groups->len)
        add_progress(screen, groups->pdata[0], rls_watched_run_is_running(snapshot->run));
    if (screen->height >= DEVICES_HEIGHT)
        add_devices(screen, snapshot->run);
    if (!groups->len)
        return;
    const RlsProcessGroup *group = groups->pdata[MAX(chosen, 0)];
    g_auto(RlsRecentProfile) profile = rls_process_group_profile(group, snapshot);
    const char *explanation = explain_mode(group);
    int most = chosen < 0 ? LOG_SHARES : MOST_SHARES;
    Rows wanted = {(int)groups->len,
                   MAX(count_shown(profile.operations, most), count_shown(profile.waits, most)),
                   explanation ? 1 : count_shown(profile.lines, most)};
    Rows rows = share_out(wanted, screen->height - screen->row);
    if (rows.groups) {
        add_space(screen, rows);
        add_table(screen, snapshot, groups, chosen, rows.groups);
    }
    if (rows.shares) {
        add_space(screen, rows);
        add_operations_and_waits(screen, group, &profile, rows.shares);
    }
    if (rows.lines)
        add_space(screen, rows);
    if (rows.lines && explanation)
        rls_screen_add_paragraph(screen, RLS_INK_PLAIN, "%s", explanation);
    else if (rows.lines)
        add_lines(screen, profile.lines, rows.lines);
}
