/* Finds the same line in two versions of a function. */
#include <math.h>
#include <stdlib.h>

#include "plot_index/model/summary.h"
#include "report/tables/compare-code-private.h"

/* A line with this share of its function's time must be accounted for when lines are matched by position
 * alone. */
#define MAJOR_SHARE 0.05
/* Two lines take about as long if the shorter has this share of the longer's time. */
#define ALIKE 0.7

static RlsCodeLine *line_at(const GPtrArray *lines, guint i)
{
    return lines->pdata[i];
}

static void pair(RlsCodeLine *base, RlsCodeLine *new)
{
    base->partner = new;
    new->partner = base;
}

static int compare_with_number(const void *number, const void *line)
{
    gint64 a = *(const gint64 *)number, b = (*(RlsCodeLine *const *)line)->number;
    return (a > b) - (a < b);
}

/* The line that lies shift further down among lines, or NULL. */
static RlsCodeLine *find_shifted(const GPtrArray *lines, const RlsCodeLine *line, gint64 shift)
{
    gint64 number = line->number == RLS_UNKNOWN ? RLS_UNKNOWN : line->number + shift;
    RlsCodeLine **found = bsearch(&number, lines->pdata, lines->len, sizeof(gpointer), compare_with_number);
    return found ? *found : NULL;
}

static void pair_shifted(RlsCodeLine *line, const GPtrArray *new, gint64 shift)
{
    RlsCodeLine *found = line->partner ? NULL : find_shifted(new, line, shift);
    if (found && !found->partner)
        pair(line, found);
}

static gint64 get_offset(const RlsCodeLine *line)
{
    return line->number == RLS_UNKNOWN || line->first_line == RLS_UNKNOWN ? RLS_UNKNOWN
                                                                          : line->number - line->first_line;
}

/* Pairs the lines that are still alone and have equal keys, in their order. */
static void match_by_key(GPtrArray *const lines[2], gboolean by_hash, gboolean by_offset)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (guint side = 0; side < 2; side++) {
        for (guint i = 0; i < lines[side]->len; i++) {
            RlsCodeLine *line = line_at(lines[side], i);
            gint64 hash = by_hash ? line->hash : 0, offset = by_offset ? get_offset(line) : 0;
            if (line->partner || hash == RLS_UNKNOWN || offset == RLS_UNKNOWN)
                continue;
            g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT, hash, offset);
            GQueue *queue = g_hash_table_lookup(waiting, key);
            if (!queue)
                g_hash_table_insert(waiting, g_steal_pointer(&key), queue = g_queue_new());
            if (side == 0)
                g_queue_push_tail(queue, line);
            else if (queue->length > 0)
                pair(g_queue_pop_head(queue), line);
        }
    }
}

/* An edited line has moved as far as the matched line above it, or else the one below. */
static void match_by_neighbours(GPtrArray *const lines[2])
{
    for (guint upwards = 0; upwards < 2; upwards++) {
        const RlsCodeLine *neighbour = NULL;
        for (guint i = 0; i < lines[0]->len; i++) {
            RlsCodeLine *line = line_at(lines[0], upwards ? lines[0]->len - 1 - i : i);
            if (line->partner && line->number != RLS_UNKNOWN && line->partner->number != RLS_UNKNOWN)
                neighbour = line;
            else if (neighbour)
                pair_shifted(line, lines[1], neighbour->partner->number - neighbour->number);
        }
    }
}

/* There are at most 1 / MAJOR_SHARE. */
static GPtrArray *list_major_lines(const RlsCodeFunction *function, guint side)
{
    GPtrArray *major = g_ptr_array_new();
    for (guint i = 0; i < function->lines[side]->len; i++) {
        RlsCodeLine *line = line_at(function->lines[side], i);
        if (line->number != RLS_UNKNOWN && line->time.seconds > MAJOR_SHARE * function->times[side].seconds)
            g_ptr_array_add(major, line);
    }
    return major;
}

/* How well moving all lines by shift explains the new side: 2 if every major line then has a partner, 1 if
 * those that have one take as long as it, else 0. */
static guint judge_shift(const RlsCodeFunction *function, GPtrArray *const major[2], gint64 shift)
{
    guint alone = 0, alike = 0, unlike = 0;
    for (guint side = 0; side < 2; side++) {
        for (guint i = 0; i < major[side]->len; i++) {
            const RlsCodeLine *line = line_at(major[side], i);
            const RlsCodeLine *other = find_shifted(function->lines[!side], line, side ? -shift : shift);
            if (!other)
                alone++;
            else if (fmin(line->time.seconds, other->time.seconds) >=
                     ALIKE * fmax(line->time.seconds, other->time.seconds))
                alike++;
            else
                unlike++;
        }
    }
    return alone == 0 ? 2 : alike > 0 && unlike == 0;
}

static guint count_partners(GPtrArray *const lines[2], gint64 shift)
{
    guint count = 0;
    for (guint i = 0; i < lines[0]->len; i++)
        count += find_shifted(lines[1], line_at(lines[0], i), shift) != NULL;
    return count;
}

/* For stacks that hold only numbers of lines, as py-spy's do. Of the shifts that explain most, it takes the
 * one that pairs most lines. If two are as good, only no shift at all is believed. */
static gboolean match_by_shift(const RlsCodeFunction *function)
{
    g_autoptr(GPtrArray) before = list_major_lines(function, 0), after = list_major_lines(function, 1);
    GPtrArray *const major[] = {before, after};
    guint best_grade = judge_shift(function, major, 0), best_count = count_partners(function->lines, 0);
    gint64 best = 0;
    gboolean is_tied = FALSE;
    for (guint i = 0; i < before->len * after->len; i++) {
        gint64 shift = line_at(after, i % after->len)->number - line_at(before, i / after->len)->number;
        guint grade = judge_shift(function, major, shift);
        if (shift == best || grade < MAX(best_grade, 1))
            continue;
        guint count = count_partners(function->lines, shift);
        if (grade > best_grade || count > best_count) {
            best = shift;
            best_grade = grade;
            best_count = count;
            is_tied = FALSE;
        } else if (count == best_count) {
            is_tied = best != 0;
        }
    }
    if (best_grade == 0 || is_tied)
        return FALSE;
    for (guint i = 0; i < function->lines[0]->len; i++)
        pair_shifted(line_at(function->lines[0], i), function->lines[1], best);
    return TRUE;
}

gboolean rls_code_match_lines(const RlsCodeFunction *function)
{
    GPtrArray *const *lines = function->lines;
    if (lines[0]->len == 0 || lines[1]->len == 0)
        return TRUE;
    const RlsCodeLine *base = line_at(lines[0], lines[0]->len - 1),
                      *new = line_at(lines[1], lines[1]->len - 1);
    gboolean has_hashes = base->hash != RLS_UNKNOWN && new->hash != RLS_UNKNOWN;
    /* A module starts at line 1 wherever its statements have gone. */
    gboolean has_offsets = get_offset(base) != RLS_UNKNOWN && get_offset(new) != RLS_UNKNOWN &&
                           !g_str_equal(function->name, "<module>");
    if (!has_hashes && !has_offsets)
        return match_by_shift(function);
    match_by_key(lines, TRUE, TRUE);
    match_by_key(lines, TRUE, FALSE);
    match_by_neighbours(lines);
    match_by_key(lines, FALSE, TRUE);
    return TRUE;
}
