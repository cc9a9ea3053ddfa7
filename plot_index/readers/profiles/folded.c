/* Folded stacks, as py-spy, austin, Python 3.15 and rls-export write them: a line is frames joined by ";", a
 * space and a value. */
#include <math.h>
#include <string.h>

#include "common/format.h"
#include "plot_index/model/stack-marks.h"
#include "plot_index/model/times.h"
#include "plot_index/readers/profiles/stack-profile.h"
#include "plot_index/readers/reader.h"
#include "plot_index/scan/span.h"

#define DIGITS "0123456789"

typedef struct {
    RlsSummary *summary;
    const char *path;
    RlsStackProfile *profile;
    gint64 line, stacks;
    double sample_ns; /* 0 unless the file states it */
    gint64 wall_ns;
    gboolean is_austin, holds_memory, assumes_rate;
} Reading;

/* Lines */

/* The text in UTF-8, without a byte-order mark. NULL if it is UTF-16 and damaged. */
static char *dup_text(const char *data, gsize size, gsize *text_size, GError **error)
{
    gsize read = 0;
    if (size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0))
        return g_convert(data, (gssize)size, "UTF-8", "UTF-16", &read, text_size, error);
    gsize mark = g_str_has_prefix(data, RLS_BYTE_ORDER_MARK) ? strlen(RLS_BYTE_ORDER_MARK) : 0;
    *text_size = size - mark;
    return g_memdup2(data + mark, size - mark + 1);
}

/* Ends the line at *next in place and returns it, without the white space at its end. *next is NULL after the
 * last. */
static char *take_line(char **next, const char *end)
{
    char *line = *next, *stop = line;
    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    *next = stop < end ? stop + 1 + (stop[0] == '\r' && stop[1] == '\n') : NULL;
    *stop = '\0';
    return g_strchomp(line);
}

/* Cuts the value off a line, and gives it in thousandths. austin's mode "full" writes "time,idle,bytes". */
static gboolean cut_value(char *line, gint64 *value, gboolean *is_idle)
{
    char *space = line + strlen(line);
    while (space > line && *space != ' ' && *space != '\t')
        space--;
    if (*space != ' ' && *space != '\t')
        return FALSE;
    gsize size = strcspn(space + 1, ",");
    const char *rest = space + 1 + size;
    *is_idle = g_str_has_prefix(rest, ",1,");
    if ((*rest && !*is_idle && !g_str_has_prefix(rest, ",0,")) ||
        !rls_span_to_fixed((RlsSpan){space + 1, size}, 3, value) || *value < 0)
        return FALSE;
    *space = '\0';
    g_strchomp(line);
    return TRUE;
}

/* The length of austin's "P<pid>;T<thread>" or "P<pid>;T<interpreter>:<thread>" at the start, or 0. */
static gsize measure_austin_prefix(const char *stack)
{
    const char *thread =
        *stack == 'P' && g_ascii_isdigit(stack[1]) ? stack + 1 + strspn(stack + 1, DIGITS) : "";
    if (!g_str_has_prefix(thread, ";T") || !g_ascii_isxdigit(thread[2]))
        return 0;
    const char *end = thread + 2 + strspn(thread + 2, DIGITS "abcdefx:");
    return *end == ';' || !*end ? end - stack : 0;
}

/* Whether the text up to the next ";" is certain to be a frame. */
static gboolean starts_with_frame(const char *text)
{
    g_autofree char *piece = g_strndup(text, strcspn(text, ";"));
    RlsStackFrame frame = rls_foreign_frame_parse(piece);
    /* A function of Python has no space in its name, but the message of a log has. */
    return rls_foreign_frame_is_certain(&frame) && (frame.file != piece || frame.function) &&
           (frame.kind != RLS_CODE_PYTHON || !strchr(frame.function, ' '));
}

static gboolean starts_with_header(const char *text, const char *word, const char *after)
{
    const char *id = g_str_has_prefix(text, word) ? text + strlen(word) : "";
    return g_ascii_isdigit(*id) && g_str_has_prefix(id + strspn(id, DIGITS "abcdefABCDEFx"), after);
}

/* Where the piece at the start of the text ends. py-spy does not escape a ";" in a command or a thread's
 * name. */
static char *find_header_end(char *text, const char *last_quote)
{
    if (starts_with_header(text, "process ", ":\"")) {
        for (char *quote = strstr(strchr(text, '"') + 1, "\";"); quote; quote = strstr(quote + 1, "\";"))
            if (quote == last_quote || starts_with_header(quote + 2, "process ", ":\"") ||
                starts_with_header(quote + 2, "thread (", ")"))
                return quote + 1;
        return text + strlen(text);
    }
    if (!starts_with_header(text, "thread (", ")"))
        return NULL;
    char *end = strchrnul(text, ';');
    while (*end && end[-1] != ')' && !starts_with_frame(end + 1))
        end = strchrnul(end + 1, ';');
    return end;
}

/* Reading */

static void add_problem(const Reading *self, const char *kind, const char *message)
{
    g_autofree char *place = g_strdup_printf("line %" G_GINT64_FORMAT, self->line);
    rls_summary_add_problem(self->summary, self->path, place, kind, 1, "%s", message);
}

/* austin's "# key: value", and "# rate: HZ", which a user may add. */
static void take_comment(Reading *self, char *comment)
{
    char *colon = strchr(comment, ':');
    if (!colon)
        return;
    *colon = '\0';
    const char *key = g_strstrip(comment), *value = g_strstrip(colon + 1);
    char *unit = NULL;
    double number = g_ascii_strtod(value, &unit);
    if (g_str_equal(key, "austin")) {
        self->is_austin = TRUE;
    } else if (g_str_equal(key, "mode")) {
        self->holds_memory |= self->is_austin && g_str_equal(value, "memory");
    } else if (g_str_equal(key, "duration") && self->is_austin && number > 0 && number < 1e15) {
        self->wall_ns = rls_add_times(MAX(self->wall_ns, 0), llround(number * 1000));
    } else if (g_ascii_strcasecmp(key, "rate") == 0) {
        if (number >= 1e-3 && number <= 1e9 && (!*unit || g_ascii_strcasecmp(g_strchug(unit), "Hz") == 0))
            self->sample_ns = RLS_NS_PER_SECOND / number;
        else
            add_problem(self, "damaged-record", "the rate is no number of samples a second; skipped");
    }
}

/* Takes what precedes the frames, and returns the rest. */
static char *take_prefix(Reading *self, RlsStackCursor *cursor, char *stack)
{
    gsize size = measure_austin_prefix(stack);
    gboolean has_tid = starts_with_header(stack, "tid:", ";");
    if (size || has_tid) {
        char *end = size ? stack + size : strchr(stack, ';'), *rest = end + (*end != '\0');
        *end = '\0';
        if (size)
            rls_stack_profile_enter_pid(self->profile, cursor, g_ascii_strtoll(stack + 1, NULL, 10), NULL);
        const char *id = strrchr(stack, ':') ? strrchr(stack, ':') : strchr(stack, 'T');
        rls_stack_profile_enter_thread(self->profile, cursor, id + 1, NULL);
        return rest;
    }
    const char *last_quote = strrchr(stack, '"');
    for (char *end; !self->summary->excess && (end = find_header_end(stack, last_quote));) {
        char *rest = end + (*end != '\0');
        *end = '\0';
        rls_stack_profile_enter_header(self->profile, cursor, stack);
        stack = rest;
    }
    return stack;
}

static void take_stack(Reading *self, char *stack, gint64 thousandths, gboolean is_idle)
{
    RlsStackCursor cursor = RLS_STACK_CURSOR_ROOT;
    gboolean is_austin = self->is_austin || measure_austin_prefix(stack);
    char *rest = take_prefix(self, &cursor, stack);
    if (is_austin && strstr(rest, ":INVALID:"))
        add_problem(self, "unreadable-stack", "austin could not read some stacks; their time is Untraced");
    else
        for (char *piece; !self->summary->excess && (piece = strsep(&rest, ";"));)
            if (*g_strstrip(piece)) {
                RlsStackFrame frame = rls_foreign_frame_parse(piece);
                rls_stack_profile_enter(self->profile, &cursor, &frame);
            }
    if (is_idle && !cursor.work.wait)
        cursor.work = (RlsFrameWork){RLS_BLOCKED, RLS_WAIT_UNKNOWN};

    self->stacks++;
    if (is_austin || cursor.is_stated) {
        rls_stack_profile_add(self->profile, &cursor, thousandths, is_austin ? 1 : RLS_UNKNOWN);
        return;
    }
    self->assumes_rate |= self->sample_ns == 0;
    double ns = (double)thousandths / 1000 * (self->sample_ns > 0 ? self->sample_ns : RLS_ASSUMED_SAMPLE_NS);
    rls_stack_profile_add(self->profile, &cursor, llround(fmin(ns, 1.5 * RLS_TIME_LIMIT)),
                          thousandths % 1000 ? RLS_UNKNOWN : thousandths / 1000);
}

static gboolean is_binary_austin(const char *data)
{
    return g_str_has_prefix(data, "MOJ") && data[3] > 0 && data[3] < '\t';
}

static gboolean is_comment(const char *line)
{
    return *line == '#';
}

static char *load_text(const char *path, gsize *size, GError **error)
{
    g_autoptr(GBytes) bytes = rls_source_load(path, RLS_MAX_STACK_FILE_BYTES, error);
    if (!bytes)
        return NULL;
    const char *data = g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
    if (is_binary_austin(data)) {
        rls_fail(error,
                 "%s: is in austin's binary form; convert it with mojo2austin, of the package austin-python",
                 path);
        return NULL;
    }
    char *text = dup_text(data, g_bytes_get_size(bytes), size, NULL);
    if (!text)
        rls_fail(error, "%s: starts as UTF-16, but is not valid UTF-16", path);
    return text;
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    const char *path = unit->paths[0];
    gsize size = 0;
    g_autofree char *text = load_text(path, &size, error);
    if (!text)
        return FALSE;
    g_autoptr(RlsStackProfile) profile = rls_stack_profile_new(unit->summary, path, "folded");
    Reading self = {unit->summary, path, profile, .wall_ns = RLS_UNKNOWN};
    gboolean has_bad_line = FALSE;
    for (char *next = text; next && !unit->summary->excess && !self.holds_memory;) {
        char *line = take_line(&next, text + size);
        gint64 value = 0;
        gboolean is_idle = FALSE;
        self.line++;
        if (is_comment(line)) {
            take_comment(&self, line + 1);
        } else if (cut_value(line, &value, &is_idle)) {
            take_stack(&self, line, value, is_idle);
        } else if (*line) {
            has_bad_line = TRUE;
            add_problem(&self, next ? "damaged-record" : "cut-off",
                        next ? "a line does not end in a space and a number of 0 or more; skipped"
                             : "the file ends within a line; the lines before it are used");
        }
    }
    if (self.holds_memory)
        return rls_fail(error, "%s: holds bytes and no times; run austin without --memory, or with --full",
                        path);
    if (has_bad_line && self.stacks == 0)
        return rls_fail(error, "%s: no line is a stack followed by a space and a number", path);
    if (self.assumes_rate)
        rls_summary_add_problem(
            unit->summary, path, NULL, "assumed-rate", 1,
            "the file counts samples and does not store their rate, so seconds assume py-spy's default of "
            "100 a "
            "second, and shares hold at any rate; state the rate in a first line such as '# rate: 100'");
    rls_stack_profile_finish(profile, self.wall_ns);
    return TRUE;
}

/* Recognising */

static gboolean starts_with_mark(const char *stack)
{
    const char *mark = strstr(stack, " (" RLS_MARK_OPERATION ")");
    const char *after = mark ? mark + strlen(" (" RLS_MARK_OPERATION ")") : "";
    return mark && (*after == ';' || !*after);
}

static gboolean is_of_known_profiler(const char *stack)
{
    return measure_austin_prefix(stack) || starts_with_header(stack, "process ", ":\"") ||
           starts_with_header(stack, "thread (", ")") || starts_with_mark(stack) ||
           starts_with_frame(starts_with_header(stack, "tid:", ";") ? strchr(stack, ';') + 1 : stack);
}

/* The depth of a stack such as "main;parse;next", or 0 if a frame could be a number, a date or a sentence. */
static guint count_plain_frames(const char *stack)
{
    guint depth = 0;
    for (const char *frame = stack; frame;
         frame = strchr(frame, ';') ? strchr(frame, ';') + 1 : NULL, depth++)
        if ((!g_ascii_isalpha(*frame) && !strchr("_[<", *frame)) || !*frame ||
            strcspn(frame, "; \t,=\"") != strcspn(frame, ";"))
            return 0;
    return depth;
}

static gboolean is_named_as_folded(const char *name)
{
    return strstr(name, ".folded") || strstr(name, ".collapsed");
}

/* Other text can end its lines in numbers too. So a file needs the frames of a known profiler, or a telling
 * name, or only plain stacks, as a call tree gives them: none twice, and of several depths. */
static gboolean recognise(const RlsHead *head)
{
    if (is_binary_austin(head->data))
        return TRUE;
    gsize size = 0;
    g_autofree char *text = dup_text(head->data, head->size, &size, NULL);
    if (!text || strlen(text) != size)
        return FALSE;
    g_autoptr(GHashTable) plain = g_hash_table_new(g_str_hash, g_str_equal);
    guint lines = 0, stacks = 0, known = 0, least_depth = G_MAXUINT, most_depth = 0;
    for (char *next = text; next;) {
        char *line = take_line(&next, text + size);
        gint64 value = 0;
        gboolean is_idle = FALSE;
        if (g_str_has_prefix(line, "# austin: "))
            return TRUE;
        if (!*line || is_comment(line))
            continue;
        /* One deep stack can be longer than the head. */
        if (!next && head->size >= RLS_HEAD_SIZE) {
            if (known == 0 && lines == stacks && strchr(line, ';') && is_of_known_profiler(line))
                return TRUE;
            break;
        }
        lines++;
        if (!cut_value(line, &value, &is_idle))
            continue;
        stacks++;
        known += is_of_known_profiler(line);
        guint depth = count_plain_frames(line);
        if (depth > 0)
            g_hash_table_add(plain, line);
        least_depth = MIN(least_depth, depth);
        most_depth = MAX(most_depth, depth);
    }
    if (known > 0 || is_named_as_folded(head->name))
        return stacks > 0 && 2 * stacks >= lines && (is_named_as_folded(head->name) || 3 * known >= lines);
    return lines > 1 && g_hash_table_size(plain) == lines && most_depth > 1 && least_depth < most_depth;
}

const RlsReader rls_folded_reader = {"folded", recognise, NULL, read_unit};
