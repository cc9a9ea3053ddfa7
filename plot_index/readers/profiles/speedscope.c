/* speedscope's files, with sampled or evented profiles. An hour of py-spy has tens of millions of values, so
 * the JSON is walked in place. */
#include "plot_index/model/times.h"
#include "plot_index/readers/profiles/stack-profile.h"
#include "plot_index/readers/reader.h"
#include "plot_index/scan/members.h"

enum {
    MAX_FRAMES = 2000000,
    MAX_DEPTH = 100000
};

/* The members of a profile. */
enum {
    TYPE,
    NAME,
    UNIT,
    START,
    END,
    SAMPLES,
    WEIGHTS,
    EVENTS,
    OUR_THREAD, /* rls-export adds these two */
    OUR_COUNTS,
    MEMBER_COUNT
};
static const char *const member_keys[] = {"type",    "name",   "unit", "startValue", "endValue", "samples",
                                          "weights", "events", "rls",  "rlsSamples", NULL};

/* A value in a unit, times 10^digits, is nanoseconds. */
static const struct {
    const char *name;
    int digits;
} units[] = {{"nanoseconds", 0}, {"microseconds", 3}, {"milliseconds", 6}, {"seconds", 9}, {"none", 7}};
G_STATIC_ASSERT(RLS_ASSUMED_SAMPLE_NS == 10000000);

/* An open frame, and the stack that ends in it. */
typedef struct {
    gint64 frame;
    RlsStackCursor cursor;
    /* py-spy starts a stack with a process's ancestors, whereas the profile's name says whose time it is. */
    RlsStackCursor ancestry;
} Level;

typedef struct {
    RlsSummary *summary;
    const char *path, *text;
    RlsStackProfile *profile;
    GArray *frames; /* RlsStackFrame */
    GArray
        *levels; /* Level: the profile's root, then the latest stack, whose start the next one often shares */
    guint profiles, used_profiles;
    int digits;
    gboolean counts_samples;
} Reading;

static void add_problem(const Reading *self, const char *where, const char *kind, const char *message)
{
    g_autofree char *place = where ? g_strdup_printf("byte %td", where - self->text) : NULL;
    rls_summary_add_problem(self->summary, self->path, place, kind, 1, "%s", message);
}

static void check_walk(const Reading *self, const RlsMembers *members)
{
    if (members->damaged)
        add_problem(self, members->at, "damaged",
                    "a list is not valid JSON; what precedes the fault is used");
}

static const char *keep_text(const Reading *self, RlsSpan span)
{
    g_autofree char *text = span.data ? rls_span_dup_text(span, NULL) : NULL;
    return rls_summary_text(self->summary, text);
}

/* RLS_UNKNOWN if it is no number. */
static gint64 to_number(RlsSpan span, int digits)
{
    gint64 number = 0;
    return span.data && rls_span_to_fixed(span, digits, &number) ? number : RLS_UNKNOWN;
}

static void read_frames(Reading *self, RlsSpan list)
{
    RlsMembers members = rls_members_begin(list);
    for (RlsSpan object, found[3]; !self->summary->excess && rls_members_next(&members, NULL, &object);) {
        rls_members_pick(object, (const char *[]){"name", "file", "line", NULL}, found);
        const char *name = keep_text(self, found[0]);
        gint64 line = to_number(found[2], 0);
        RlsStackFrame frame =
            rls_foreign_frame_make(name && *name ? name : RLS_UNNAMED, keep_text(self, found[1]),
                                   line > 0 && line <= G_MAXUINT32 ? line : 0);
        if (g_array_append_val(self->frames, frame)->len > MAX_FRAMES)
            rls_summary_refuse(self->summary, "more than %d frames", MAX_FRAMES);
    }
    check_walk(self, &members);
}

static Level *get_top(const Reading *self)
{
    return &g_array_index(self->levels, Level, self->levels->len - 1);
}

/* -1 if there is no such frame. */
static gint64 find_frame(const Reading *self, RlsSpan span)
{
    gint64 tenths = to_number(span, 1);
    return tenths >= 0 && tenths % 10 == 0 && tenths / 10 < self->frames->len ? tenths / 10 : -1;
}

static void open_frame(Reading *self, gint64 number)
{
    const RlsStackFrame *frame = &g_array_index(self->frames, RlsStackFrame, number);
    Level level = {number, get_top(self)->cursor, get_top(self)->ancestry};
    if (frame->file || level.cursor.stack != RLS_NO_STACK ||
        !rls_stack_profile_enter_header(self->profile, &level.ancestry, frame->function))
        rls_stack_profile_enter(self->profile, &level.cursor, frame);
    if (g_array_append_val(self->levels, level)->len > MAX_DEPTH)
        rls_summary_refuse(self->summary, "a stack has more than %d frames", MAX_DEPTH);
}

/* Makes the sample's stack the open one. FALSE if it is no list of frames. */
static gboolean open_sample(Reading *self, RlsSpan sample)
{
    RlsMembers members = rls_members_begin(sample);
    guint depth = 1;
    for (RlsSpan index; !self->summary->excess && rls_members_next(&members, NULL, &index); depth++) {
        gint64 frame = find_frame(self, index);
        if (frame < 0)
            return FALSE;
        if (depth < self->levels->len && g_array_index(self->levels, Level, depth).frame == frame)
            continue;
        g_array_set_size(self->levels, depth);
        open_frame(self, frame);
    }
    g_array_set_size(self->levels, depth);
    return members.at && !members.is_object && !members.damaged;
}

static void read_samples(Reading *self, const RlsSpan *profile)
{
    RlsMembers samples = rls_members_begin(profile[SAMPLES]), weights = rls_members_begin(profile[WEIGHTS]),
               stated = rls_members_begin(profile[OUR_COUNTS]);
    RlsSpan sample, weight, count = {0};
    while (!self->summary->excess && rls_members_next(&samples, NULL, &sample)) {
        gint64 ns = rls_members_next(&weights, NULL, &weight) ? to_number(weight, self->digits) : RLS_UNKNOWN;
        gint64 number = self->counts_samples ? ns / RLS_ASSUMED_SAMPLE_NS : 1;
        if (profile[OUR_COUNTS].data)
            number = rls_members_next(&stated, NULL, &count) ? to_number(count, 0) : 0;
        if (ns < 0) {
            add_problem(self, sample.data, "impossible-time",
                        "a sample's weight is missing, negative or too large; dropped");
            continue;
        }
        if (!open_sample(self, sample)) {
            add_problem(self, sample.data, "damaged-record",
                        "a sample is no list of the file's frames; its time is Untraced");
            g_array_set_size(self->levels, 1);
        }
        rls_stack_profile_add(self->profile, &get_top(self)->cursor, ns, number > 0 ? number : RLS_UNKNOWN);
    }
    check_walk(self, &samples);
    if (!samples.damaged && rls_members_next(&weights, NULL, &weight))
        add_problem(self, weight.data, "damaged-record",
                    "a profile has more weights than samples; those are dropped");
}

/* Gives the open stack the time up to then. */
static void advance(Reading *self, gint64 *now, gint64 then)
{
    if (*now != RLS_UNKNOWN && then > *now)
        rls_stack_profile_add(self->profile, &get_top(self)->cursor, then - *now, RLS_UNKNOWN);
    *now = MAX(*now, then);
}

static void close_frame(Reading *self, const char *where, gint64 frame)
{
    if (self->levels->len == 1) {
        add_problem(self, where, "unopened-interval", "a frame is closed that is not open; dropped");
        return;
    }
    if (get_top(self)->frame != frame)
        add_problem(self, where, "misnamed-end",
                    "a frame is closed that is not the innermost; that one is closed");
    g_array_set_size(self->levels, self->levels->len - 1);
}

static void read_events(Reading *self, const RlsSpan *profile)
{
    RlsMembers events = rls_members_begin(profile[EVENTS]);
    gint64 now = to_number(profile[START], self->digits);
    for (RlsSpan event, found[3]; !self->summary->excess && rls_members_next(&events, NULL, &event);) {
        rls_members_pick(event, (const char *[]){"type", "at", "frame", NULL}, found);
        gint64 at = to_number(found[1], self->digits), frame = find_frame(self, found[2]);
        gboolean opens = rls_span_is(found[0], "O");
        if (frame < 0 || (!opens && !rls_span_is(found[0], "C"))) {
            add_problem(self, event.data, "damaged-record",
                        "an event opens or closes none of the file's frames; skipped");
            continue;
        }
        if (at == RLS_UNKNOWN || at < now)
            add_problem(
                self, event.data, "impossible-time",
                "an event has no time, or lies before the one that precedes it; it takes that one's time");
        advance(self, &now, at);
        if (opens)
            open_frame(self, frame);
        else
            close_frame(self, event.data, frame);
    }
    check_walk(self, &events);
    if (self->levels->len > 1)
        add_problem(self, NULL, "unclosed-interval", "a frame is never closed; it ends with its profile");
    advance(self, &now, to_number(profile[END], self->digits));
}

/* py-spy's names are `Thread ID "NAME"`, which `Process PID ` may precede. Any other name is the thread's. */
static void enter_named_thread(Reading *self, RlsStackCursor *cursor, const char *name)
{
    char *rest = (char *)name;
    gint64 pid =
        g_str_has_prefix(name, "Process ") ? g_ascii_strtoll(name + strlen("Process "), &rest, 10) : 0;
    rest += *rest == ' ' && pid > 0;
    const char *id = g_str_has_prefix(rest, "Thread ") ? rest + strlen("Thread ") : "",
               *after = strchrnul(id, ' ');
    if (!g_ascii_isdigit(*id) || !g_str_has_prefix(after, " \"") || !g_str_has_suffix(after + 2, "\"")) {
        g_autofree char *number = g_strdup_printf("%u", self->profiles);
        rls_stack_profile_enter_thread(self->profile, cursor, number, name);
        return;
    }
    if (pid > 0)
        rls_stack_profile_enter_pid(self->profile, cursor, pid, NULL);
    g_autofree char *number = g_strndup(id, after - id), *quoted = g_strndup(after + 2, strlen(after) - 3);
    rls_stack_profile_enter_thread(self->profile, cursor, number, quoted);
}

/* Takes the object that rls-export adds to a profile. */
static void enter_stated_thread(Reading *self, RlsStackCursor *cursor, RlsSpan object)
{
    RlsSpan found[7];
    rls_members_pick(
        object, (const char *[]){"process", "phase", "role", "title", "rank", "thread", "lead", NULL}, found);
    RlsPart *part = rls_stack_profile_enter_part(self->profile, cursor,
                                                 found[0].size ? keep_text(self, found[0]) : RLS_MAIN_PROCESS,
                                                 found[1].size ? keep_text(self, found[1]) : RLS_TRAINING);
    part->is_driver = rls_span_is(found[2], RLS_DRIVER);
    part->title = keep_text(self, found[3]);
    part->rank = to_number(found[4], 0) >= 0 ? to_number(found[4], 0) : RLS_UNKNOWN;
    gboolean leads = rls_span_is(found[6], "true");
    g_autofree char *number = g_strdup_printf("%u", self->profiles);
    rls_stack_profile_enter_thread(self->profile, cursor, found[5].size ? number : "",
                                   keep_text(self, found[5]));
    if (leads)
        rls_stack_profile_set_lead(cursor);
}

static void read_profile(Reading *self, RlsSpan object)
{
    RlsSpan profile[MEMBER_COUNT];
    const char *fault = rls_members_pick(object, member_keys, profile);
    gboolean is_sampled = rls_span_is(profile[TYPE], "sampled");
    guint unit = 0;
    while (unit < G_N_ELEMENTS(units) && !rls_span_is(profile[UNIT], units[unit].name))
        unit++;
    self->profiles++;
    if (fault || (!is_sampled && !rls_span_is(profile[TYPE], "evented"))) {
        add_problem(self, fault ? fault : object.data, "damaged-record",
                    "a profile is not valid JSON, or neither sampled nor evented; skipped");
        return;
    }
    if (unit == G_N_ELEMENTS(units)) {
        add_problem(self, object.data, "unknown-metric", "a profile's unit is not one of time; skipped");
        return;
    }
    self->used_profiles++;
    self->digits = units[unit].digits;
    self->counts_samples = rls_span_is(profile[UNIT], "none");
    if (self->counts_samples)
        add_problem(self, NULL, "assumed-rate",
                    "the profile's unit is \"none\", so seconds assume that 1 is a sample of 10 ms, and "
                    "shares hold for "
                    "any unit; state the unit in the file");

    Level root = {-1, RLS_STACK_CURSOR_ROOT, RLS_STACK_CURSOR_ROOT};
    if (profile[OUR_THREAD].data)
        enter_stated_thread(self, &root.cursor, profile[OUR_THREAD]);
    else
        enter_named_thread(self, &root.cursor, profile[NAME].data ? keep_text(self, profile[NAME]) : "");
    g_array_append_val(g_array_set_size(self->levels, 0), root);
    if (is_sampled)
        read_samples(self, profile);
    else
        read_events(self, profile);
}

static gboolean read_document(Reading *self, gsize size, GError **error)
{
    gsize mark = g_str_has_prefix(self->text, RLS_BYTE_ORDER_MARK) ? strlen(RLS_BYTE_ORDER_MARK) : 0;
    RlsSpan root = rls_members_find_root(self->text + mark, size - mark), found[2], frames;
    if (!root.data)
        return rls_fail(error, "%s: the JSON does not end; the file is cut off or damaged", self->path);
    const char *fault = rls_members_pick(root, (const char *[]){"profiles", "shared", NULL}, found);
    fault = fault ? fault : rls_members_pick(found[1], (const char *[]){"frames", NULL}, &frames);
    if (fault)
        return rls_fail(error, "%s: not valid JSON at byte %td", self->path, fault - self->text);
    RlsMembers profiles = rls_members_begin(found[0]);
    if (!profiles.at || !frames.data) {
        g_set_error(error, RLS_ERROR, profiles.at && found[1].data ? RLS_ERROR_FAILED : RLS_ERROR_EMPTY,
                    "%s: lacks speedscope's \"%s\"", self->path, profiles.at ? "shared.frames" : "profiles");
        return FALSE;
    }
    read_frames(self, frames);
    for (RlsSpan profile; !self->summary->excess && rls_members_next(&profiles, NULL, &profile);)
        read_profile(self, profile);
    check_walk(self, &profiles);
    if (self->profiles > 0 && self->used_profiles == 0)
        return rls_fail(
            error, "%s: none of its profiles is a sampled or evented one of time, as one in bytes is not",
            self->path);
    rls_stack_profile_finish(self->profile, RLS_UNKNOWN);
    return TRUE;
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    const char *path = unit->paths[0];
    GBytes *bytes = rls_source_load(path, RLS_MAX_STACK_FILE_BYTES, error);
    if (!bytes)
        return FALSE;
    gsize size = 0;
    gpointer data = g_bytes_unref_to_data(bytes, &size);
    g_autofree char *text = g_realloc(data, size + RLS_PADDING);
    memset(text + size, 0, RLS_PADDING);
    g_autoptr(RlsStackProfile) profile = rls_stack_profile_new(unit->summary, path, "speedscope");
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(RlsStackFrame));
    g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(Level));
    return read_document(&(Reading){unit->summary, path, text, profile, frames, levels}, size, error);
}

static gboolean recognise(const RlsHead *head)
{
    return g_str_has_suffix(head->name, ".speedscope.json") ||
           (rls_head_has_key(head, "$schema") && strstr(head->data, "speedscope.app")) ||
           (rls_head_has_key(head, "shared") && rls_head_has_key(head, "frames")) ||
           (rls_head_has_key(head, "profiles") &&
            (rls_head_has_key(head, "endValue") || rls_head_has_key(head, "startValue")));
}

const RlsReader rls_speedscope_reader = {"speedscope", recognise, NULL, read_unit};
