/* The streaming scanner against jansson, on seeded random documents and on damaged ones. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "plot_index/readers/json-document.h"
#include "plot_index/scan/scanner.h"

static GRand *random_numbers;

static int pick(int count)
{
    return g_rand_int_range(random_numbers, 0, count);
}

static json_t *random_string(void)
{
    static const char *const pieces[] = {"a", "aten::mm", " ",  "\"", "\\", "{",  "}", "[",     "]",
                                         ",", ":",        "\n", "/",  "é",  "长", "😀", "\", \""};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = pick(pick(8) ? 6 : 90); i > 0; i--)
        g_string_append(text, pieces[pick(G_N_ELEMENTS(pieces))]);
    return json_string(text->str);
}

static json_t *random_value(int depth)
{
    int kind = pick(depth > 0 ? 6 : 4);
    if (kind < 4)
        return kind == 0   ? json_integer(pick(2000) - 1000)
               : kind == 1 ? json_real(pick(999) / 7e9)
               : kind == 2 ? json_null()
                           : random_string();
    json_t *container = kind == 4 ? json_array() : json_object();
    for (int i = pick(5); i > 0; i--) {
        g_autoptr(json_t) key = random_string();
        if (kind == 4)
            json_array_append_new(container, random_value(depth - 1));
        else
            json_object_set_new(container, json_string_value(key), random_value(depth - 1));
    }
    return container;
}

static json_t *random_event(void)
{
    json_t *event = json_object();
    for (int i = pick(12); i > 0; i--) {
        int field = pick(4);
        if (field == 0)
            json_object_set_new(event, "name", random_string());
        else if (field == 1)
            json_object_set_new(event, "ts", json_real((pick(2000000) - 1000) / 8.0));
        else if (field == 2)
            json_object_set_new(event, "args",
                                json_pack("{s: o, s: i}", "x", random_value(3), "correlation", pick(99)));
        else
            json_object_set_new(event, pick(2) ? "names" : "t", random_value(3));
    }
    return event;
}

static json_t *digest(const char *name, gint64 ts, gint64 correlation)
{
    return json_pack("[s, I, I]", name, (json_int_t)ts, (json_int_t)correlation);
}

static gboolean take_record(const RlsRecord *record, gpointer found)
{
    gint64 ts = RLS_UNKNOWN, correlation = RLS_UNKNOWN;
    g_autofree char *name = rls_span_dup_text(record->name, NULL);
    rls_span_to_fixed(record->ts, 3, &ts);
    rls_span_to_fixed(rls_record_get_link(record), 0, &correlation);
    json_array_append_new(json_object_get(found, "traceEvents"), digest(name, ts, correlation));
    return TRUE;
}

static void take_entry(RlsSpan key, RlsSpan json, gpointer found)
{
    if (json.data)
        json_object_set_new(found, key.data, json_loadb(json.data, json.size, JSON_DECODE_ANY, NULL));
}

/* Returns the number of problems. */
static guint scan_with(const char *text, gsize size, const RlsScanHandler *handler)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp(NULL, &path, NULL);
    g_assert_cmpint(write(fd, text, size), ==, size);
    close(fd);
    g_autoptr(RlsSource) source = rls_source_open(path, NULL);
    g_unlink(path);
    g_autoptr(RlsSummary) summary = rls_summary_new();
    gboolean usable = rls_scan_trace(source, summary, handler, NULL);
    return summary->problems->len + !usable;
}

/* The document, with each event as its digest. */
static json_t *scan(const char *text, gsize size, guint *problems)
{
    json_t *found = json_pack("{s: []}", "traceEvents");
    *problems = scan_with(text, size, &(RlsScanHandler){take_record, take_entry, found, 2 + pick(300)});
    return found;
}

/* Returns the text, and sets wanted to what scanning it should give. */
static char *random_document(json_t **wanted)
{
    g_autoptr(json_t) events = json_array();
    json_t *digests = json_array();
    for (int i = pick(12); i > 0; i--) {
        json_t *event = random_event();
        const char *name = rls_json_get_text(event, "name");
        json_array_append_new(
            digests,
            digest(name ? name : "", rls_json_scale(json_object_get(event, "ts"), 1000),
                   rls_json_scale(json_object_get(json_object_get(event, "args"), "correlation"), 1)));
        json_array_append_new(events, event);
    }
    gboolean bare = pick(3) == 0;
    *wanted = bare ? json_pack("{s: O}", "traceEvents", events)
                   : json_pack("{s: o, s: O, s: o}", "before", random_value(4), "traceEvents", events,
                               "after", random_value(4));
    char *text =
        json_dumps(bare ? events : *wanted, (pick(2) ? JSON_INDENT(pick(5)) : JSON_COMPACT) |
                                                (pick(2) ? JSON_ENSURE_ASCII | JSON_ESCAPE_SLASH : 0));
    json_object_set_new(*wanted, "traceEvents", digests);
    return text;
}

static void test_valid_documents(void)
{
    for (guint round = 0; round < 1500; round++) {
        g_autoptr(json_t) wanted = NULL;
        g_autofree char *text = random_document(&wanted);
        guint problems = 0;
        g_autoptr(json_t) found = scan(text, strlen(text), &problems);
        if (problems || !json_equal(found, wanted))
            g_error("misread: %s", text);
    }
}

/* A cut file is always noticed, and gives the first events unchanged. */
static void test_cut_documents(void)
{
    for (guint round = 0; round < 1500; round++) {
        g_autoptr(json_t) wanted = NULL;
        g_autofree char *text = random_document(&wanted);
        guint problems = 0;
        g_autoptr(json_t) found = scan(text, pick((int)strlen(text)), &problems);
        const json_t *events = json_object_get(found, "traceEvents");
        g_assert_cmpuint(problems, >, 0);
        for (gsize i = 0; i < json_array_size(events); i++)
            g_assert_true(json_equal(json_array_get(events, i),
                                     json_array_get(json_object_get(wanted, "traceEvents"), i)));
    }
}

/* What jansson still takes after damage has the same number of events; the rest must merely end safely. */
static void test_damaged_documents(void)
{
    static const char bytes[] = "\"\\{}[],:\n\xff x";
    for (guint round = 0; round < 3000; round++) {
        g_autoptr(json_t) wanted = NULL;
        g_autofree char *text = random_document(&wanted);
        gsize size = strlen(text);
        for (int i = pick(3); i >= 0; i--)
            text[pick((int)size)] = bytes[pick(sizeof bytes)];
        guint problems = 0;
        g_autoptr(json_t) found = scan(text, size, &problems), parsed = json_loadb(text, size, 0, NULL);
        if (json_is_array(parsed) && problems == 0)
            g_assert_cmpuint(json_array_size(json_object_get(found, "traceEvents")), ==,
                             json_array_size(parsed));
    }
}

static void test_skippers_agree(void)
{
    static const char bytes[] = "{[]}\"\"\\\n;\x7f\xdb";
    for (guint round = 0; round < 20000; round++) {
        char text[400] = "{{{";
        int rarity = 1 + pick(40), size = 3 + pick(sizeof text - 3), split = pick(size);
        for (int i = 3; i < size; i++)
            text[i] = pick(rarity) ? 'x' : bytes[pick(sizeof bytes - 1)];
        RlsSkip slow = {0}, fast = {0};
        const char *wanted = rls_skip_portable(&slow, text, text + size);
        const char *found = rls_skip_choose()(&fast, text, text + split);
        g_assert_true(wanted == (found ? found : rls_skip_choose()(&fast, text + split, text + size)));
        g_assert_cmpmem(&slow.depth, sizeof slow.depth, &fast.depth, sizeof fast.depth);
        g_assert_true(slow.in_string == fast.in_string && slow.escaped == fast.escaped &&
                      slow.torn == fast.torn);
    }
}

typedef struct {
    GString *text;
    guint records, shaped;
} Transcript;

static gboolean transcribe(const RlsRecord *record, gpointer data)
{
    Transcript *self = data;
    for (guint i = 0; i < RLS_FIELD_OTHER; i++) {
        RlsSpan span = i == RLS_FIELD_LINK ? rls_record_get_link(record) : record->fields[i];
        g_string_append_printf(self->text, span.data ? "<%.*s>" : "-", (int)span.size, span.data);
    }
    g_string_append_printf(self->text, " %d at %" G_GINT64_FORMAT "\n", record->repaired, record->offset);
    self->records++;
    self->shaped += record->shape != 0;
    return TRUE;
}

/* Records of a few shapes, as in a real trace, but with odd values now and then. */
static char *random_trace(void)
{
    g_autoptr(json_t) events = json_array();
    for (int i = 0, threads = pick(8) ? 2 : 40; i < 120; i++) {
        json_t *args = json_pack("{s: o}", "stream", pick(12) ? json_integer(pick(99)) : random_value(2));
        int kind = pick(3);
        if (kind > 0)
            json_object_set_new(args, RLS_LINK_KEY, pick(12) ? json_integer(pick(9999)) : random_value(1));
        if (kind > 1)
            json_object_set_new(args,
                                "a key that is so long that the text before its value needs a second node",
                                random_value(2));
        json_array_append_new(
            events, json_pack("{s: s, s: s, s: o, s: i, s: i, s: o, s: o}", "ph", "X", "cat", &"abc"[kind],
                              "name", random_string(), "pid", 1, "tid", pick(threads), "ts",
                              pick(12) ? json_integer(pick(G_MAXINT)) : random_value(1), "args", args));
    }
    return json_dumps(events, pick(2) ? JSON_INDENT(pick(24)) : JSON_COMPACT);
}

static void test_vector_code_agrees(void)
{
    static const char bytes[] = "\"\\{}[],:\n\xff e+";
    guint records = 0, shaped = 0;
    for (guint round = 0; round < 400; round++) {
        g_autofree char *text = random_trace();
        gsize size = strlen(text), buffer_size = 2 + pick(20000);
        for (int i = pick(2) * pick(40); i > 0; i--)
            text[pick((int)size)] = bytes[pick(sizeof bytes)];
        g_autoptr(GString) wanted = g_string_new(NULL), found = g_string_new(NULL);
        Transcript slow = {wanted}, fast = {found};
        guint problems = scan_with(text, size, &(RlsScanHandler){transcribe, NULL, &slow, buffer_size, TRUE});
        g_assert_cmpuint(scan_with(text, size, &(RlsScanHandler){transcribe, NULL, &fast, buffer_size}), ==,
                         problems);
        g_assert_cmpstr(found->str, ==, wanted->str);
        g_assert_cmpuint(slow.shaped, ==, 0);
        records += fast.records;
        shaped += fast.shaped;
    }
    if (rls_skip_choose() != rls_skip_portable)
        g_assert_cmpuint(shaped, >, records / 3);
}

static void test_decimals(void)
{
    static const struct {
        const char *text;
        gint64 ns;
    } cases[] = {{"1712195495505582.988", G_GINT64_CONSTANT(1712195495505582988)},
                 {"0.0005", 1},
                 {"0.00049999", 0},
                 {"-2.5e-3", -3},
                 {"1.5E+2", 150000},
                 {"0e9999", 0},
                 {"1e-9999", 0},
                 {"5e15", RLS_UNKNOWN},
                 {"18446744073709551617", RLS_UNKNOWN},
                 {"1e", RLS_UNKNOWN},
                 {"NaN", RLS_UNKNOWN},
                 {"-", RLS_UNKNOWN},
                 {"1.2.3", RLS_UNKNOWN}};
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        gint64 ns = RLS_UNKNOWN;
        rls_span_to_fixed((RlsSpan){cases[i].text, strlen(cases[i].text)}, 3, &ns);
        g_assert_cmpint(ns, ==, cases[i].ns);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    random_numbers = g_rand_new_with_seed(7);
    g_test_add_func("/scanner/valid", test_valid_documents);
    g_test_add_func("/scanner/cut", test_cut_documents);
    g_test_add_func("/scanner/damaged", test_damaged_documents);
    g_test_add_func("/scanner/skippers", test_skippers_agree);
    g_test_add_func("/scanner/vectors", test_vector_code_agrees);
    g_test_add_func("/scanner/decimals", test_decimals);
    return g_test_run();
}
