/* A comparison, for the terminal or as Markdown for a pull request. */
#include <math.h>
#include <string.h>

#include "common/format.h"
#include "report/documents/documents.h"
#include "report/documents/screen.h"

/* These keep the Markdown well within the 65,536 characters of a GitHub comment. */
#define MOST_PAIRS 40
#define MOST_DETAILS 5
#define MOST_CELLS 8
#define MOST_NAME_WIDTH 100
#define MOST_SENTENCE_WIDTH 600

/* The worst first. */
static const struct {
    const char *name, *headline, *style;
} verdicts[] = {
    {"regression", "Regression", RLS_BAD},
    {"error", "Cannot compare", RLS_BAD},
    {"slower", "Slower", RLS_DOUBTFUL},
    {"faster", "Faster", RLS_GOOD},
    {"no clear change", "No clear change", RLS_BOLD},
    {"added", "Nothing to compare", RLS_BOLD},
};

typedef struct {
    RlsScreen screen;
    gboolean markdown;
} Printer;

static void append_prose(GString *out, const char *text)
{
    g_autofree char *bounded = rls_screen_shorten(text, MOST_SENTENCE_WIDTH);
    for (const char *at = bounded; *at; at++) {
        if (strchr("\\`*_[]<>|&~#$", *at))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
}

/* As code, in which nothing is markup, a link or a mention. */
static void append_name(GString *out, const char *name, gboolean in_table)
{
    g_autofree char *bounded = rls_screen_shorten(name, MOST_NAME_WIDTH);
    g_autoptr(GString) code = g_string_new(bounded), fence = g_string_new("`");
    while (strstr(bounded, fence->str))
        g_string_append_c(fence, '`');
    if (in_table)
        g_string_replace(code, "|", "\\|", 0);
    const char *pad = fence->len > 1 ? " " : "";
    if (*name)
        g_string_append_printf(out, "%s%s%s%s%s", fence->str, pad, code->str, pad, fence->str);
}

static void add_markdown_grid(GString *out, const RlsGrid *grid)
{
    guint columns = grid->headings->len;
    for (guint column = 0; column < columns; column++)
        g_string_append_printf(out, "| %s ", rls_grid_get_heading(grid, column)->title);
    g_string_append(out, "|\n");
    for (guint column = 0; column < columns; column++)
        g_string_append(out, rls_grid_get_heading(grid, column)->numeric ? "|--:" : "|:--");
    g_string_append(out, "|\n");
    for (guint row = 0; row < rls_grid_count_rows(grid); row++) {
        for (guint column = 0; column < columns; column++) {
            const RlsHeading *heading = rls_grid_get_heading(grid, column);
            g_string_append(out, "| ");
            if (heading->numeric || heading->ours)
                g_string_append(out, rls_grid_get(grid, row, column));
            else
                append_name(out, rls_grid_get(grid, row, column), TRUE);
            g_string_append_c(out, ' ');
        }
        g_string_append(out, "|\n");
    }
    g_string_append_c(out, '\n');
}

static void add_grid(Printer *self, RlsGrid *grid)
{
    rls_grid_remove_empty_columns(grid);
    if (self->markdown)
        add_markdown_grid(self->screen.text, grid);
    else
        rls_screen_add_grid(&self->screen, grid);
}

static void add_sentence(Printer *self, const char *style, const char *text)
{
    g_autofree char *line = rls_format_line(text);
    if (!self->markdown) {
        rls_screen_add_paragraph(&self->screen, style, "  ", line);
        return;
    }
    append_prose(self->screen.text, line);
    g_string_append(self->screen.text, "\n\n");
}

/* "ppo", or "before → after" where the sides' names differ. */
static char *name_sides(const RlsTable *pairs, guint row, const char *base_column, const char *new_column)
{
    const char *base = rls_text_at(pairs, row, base_column), *new = rls_text_at(pairs, row, new_column);
    if (*base && *new && !g_str_equal(base, new))
        return g_strconcat(base, " → ", new, NULL);
    return g_strdup(*new ? new : base);
}

static char *name_config(const RlsTable *pairs, guint row)
{
    g_autofree char *config = name_sides(pairs, row, "base_config", "config");
    return g_str_equal(config, "default") ? NULL : g_steal_pointer(&config);
}

static void add_sides(RlsGrid *grid, const RlsTable *table, guint row, double longest)
{
    rls_grid_add_duration(grid, rls_number_at(table, row, "base_seconds"), longest);
    rls_grid_add_duration(grid, rls_number_at(table, row, "new_seconds"), longest);
}

static double get_longer_side(const RlsTable *pairs, guint row)
{
    return fmax(rls_number_at(pairs, row, "base_seconds"), rls_number_at(pairs, row, "new_seconds"));
}

static void add_pairs(Printer *self, const RlsTable *pairs, const GArray *order)
{
    static const RlsHeading headings[] = {
        {"Workload"},     {"Config"},       {"Per", FALSE, 2, TRUE},   {"Base", TRUE, 1},
        {"New", TRUE, 1}, {"Change", TRUE}, {"95% interval", TRUE, 3}, {"Verdict", .ours = TRUE},
        {NULL},
    };
    g_autoptr(RlsGrid) grid = rls_grid_new(headings);
    double longest = 0;
    for (guint i = 0; i < MIN(order->len, MOST_PAIRS); i++)
        longest = fmax(longest, get_longer_side(pairs, g_array_index(order, guint, i)));
    for (guint i = 0; i < MIN(order->len, MOST_PAIRS); i++) {
        guint row = g_array_index(order, guint, i);
        const char *basis = rls_text_at(pairs, row, "basis");
        rls_grid_take(grid, name_sides(pairs, row, "base_workload", "workload"));
        rls_grid_take(grid, name_config(pairs, row));
        rls_grid_add(grid, g_str_equal(basis, "total") ? "run" : basis);
        add_sides(grid, pairs, row, longest);
        rls_grid_add_change(grid, rls_number_at(pairs, row, "change_percent"));
        rls_grid_add_interval(grid, rls_number_at(pairs, row, "ci_low"),
                              rls_number_at(pairs, row, "ci_high"));
        rls_grid_add(grid, rls_text_at(pairs, row, "verdict"));
    }
    add_grid(self, grid);
    g_autofree char *rest =
        g_strdup_printf("… and %u more; add --table compare for all.", order->len - MOST_PAIRS);
    if (order->len > MOST_PAIRS)
        add_sentence(self, RLS_DIM, rest);
}

static void add_cells(Printer *self, const RlsComparison *comparison, guint pair)
{
    static const RlsHeading headings[] = {
        {"Operation"},    {"Category"},     {"Resource", FALSE, 1, TRUE}, {"Base", TRUE, 2},
        {"New", TRUE, 2}, {"Change", TRUE}, {"Of the whole", TRUE, 3},    {NULL},
    };
    const RlsTable *cells = comparison->cells, *pairs = comparison->verdicts;
    double longest = get_longer_side(pairs, pair);
    g_autoptr(RlsGrid) grid = rls_grid_new(headings);
    for (guint row = 0; row < rls_table_count_rows(cells) && rls_grid_count_rows(grid) < MOST_CELLS; row++) {
        double change = rls_number_at(cells, row, "change_seconds");
        if (change == 0 ||
            !g_str_equal(rls_text_at(cells, row, "workload"), rls_text_at(pairs, pair, "workload")) ||
            !g_str_equal(rls_text_at(cells, row, "config"), rls_text_at(pairs, pair, "config")))
            continue;
        g_autofree char *size = rls_format_duration_among(change, longest);
        rls_grid_add(grid, rls_text_at(cells, row, "operation"));
        rls_grid_add(grid, rls_text_at(cells, row, "category"));
        rls_grid_add(grid, rls_text_at(cells, row, "resource"));
        add_sides(grid, cells, row, longest);
        rls_grid_take(grid, g_strconcat(change > 0 ? "+" : "", size, NULL));
        rls_grid_add_change(grid, rls_number_at(cells, row, "change_percent"));
    }
    if (rls_grid_count_rows(grid) == 0)
        return;
    if (!self->markdown)
        rls_screen_end_line(&self->screen);
    add_grid(self, grid);
}

static void add_details(Printer *self, const RlsComparison *comparison, guint row)
{
    const RlsTable *pairs = comparison->verdicts;
    g_autofree char *workload = name_sides(pairs, row, "base_workload", "workload");
    g_autofree char *config = name_config(pairs, row);
    g_autofree char *both = g_strconcat(workload, config ? " · " : NULL, config, NULL);
    g_autofree char *title = rls_format_line(both);
    if (self->markdown) {
        append_name(g_string_append(self->screen.text, "#### "), title, FALSE);
        g_string_append(self->screen.text, "\n\n");
    } else {
        rls_screen_add_heading(&self->screen, RLS_BOLD, title, NULL);
    }
    add_sentence(self, RLS_PLAIN, rls_text_at(pairs, row, "message"));
    if (!isnan(rls_number_at(pairs, row, "ci_low"))) {
        g_autofree char *samples = g_strdup_printf(
            "The interval rests on %.0f and %.0f %s.", rls_number_at(pairs, row, "base_count"),
            rls_number_at(pairs, row, "new_count"), rls_text_at(pairs, row, "samples"));
        add_sentence(self, RLS_DIM, samples);
    }
    add_cells(self, comparison, row);
}

static guint rank_verdict(const RlsTable *pairs, guint row)
{
    guint rank = 0;
    while (rank + 1 < G_N_ELEMENTS(verdicts) &&
           !g_str_equal(verdicts[rank].name, rls_text_at(pairs, row, "verdict")))
        rank++;
    return rank;
}

static int compare_pairs(gconstpointer a, gconstpointer b, gpointer pairs)
{
    guint x = *(const guint *)a, y = *(const guint *)b;
    double later = (double)rank_verdict(pairs, x) - rank_verdict(pairs, y);
    if (later == 0)
        later =
            fabs(rls_number_at(pairs, y, "change_percent")) - fabs(rls_number_at(pairs, x, "change_percent"));
    return (later > 0) - (later < 0);
}

static void add_headline(Printer *self, const RlsTable *pairs, const GArray *order, double threshold)
{
    guint worst = rank_verdict(pairs, g_array_index(order, guint, 0)), count = 0;
    while (count < order->len && rank_verdict(pairs, g_array_index(order, guint, count)) == worst)
        count++;
    g_autoptr(GString) headline = g_string_new(verdicts[worst].headline);
    if (order->len > 1)
        g_string_append_printf(headline, ": %u of %u", count, order->len);
    g_autofree char *limit = isnan(threshold) ? NULL : g_strdup_printf("fails above %g%%", threshold);
    if (self->markdown)
        g_string_append_printf(self->screen.text, "### %s%s%s%s\n\n", headline->str, limit ? " (" : "",
                               limit ? limit : "", limit ? ")" : "");
    else
        rls_screen_add_heading(&self->screen, verdicts[worst].style, headline->str, limit);
}

void rls_comparison_print(const RlsComparison *comparison, double threshold, gboolean markdown)
{
    const RlsTable *pairs = comparison->verdicts;
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint row = 0; row < rls_table_count_rows(pairs); row++)
        g_array_append_val(order, row);
    g_return_if_fail(order->len > 0);
    g_array_sort_with_data(order, compare_pairs, (gpointer)pairs);

    Printer printer = {.markdown = markdown};
    rls_screen_init(&printer.screen);
    add_headline(&printer, pairs, order, threshold);
    if (order->len > 1)
        add_pairs(&printer, pairs, order);
    for (guint i = 0; i < MIN(order->len, MOST_DETAILS); i++)
        add_details(&printer, comparison, g_array_index(order, guint, i));
    rls_screen_finish(&printer.screen);
}
