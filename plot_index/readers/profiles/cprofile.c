/* Files in the format of pstats: one dictionary in Python's marshal format. cProfile and profile write them,
 * and so does profiling.sampling, whose counts are of samples and not of calls. */
#include <math.h>

#include "plot_index/model/times.h"
#include "plot_index/readers/profiles/profile-private.h"
#include "plot_index/scan/span.h"

enum {
    SIZE_LIMIT = 128 << 20,
    MAX_REFERENCES = 4 << 20,
    MAX_FUNCTIONS = 1000000,
    MAX_DEPTH = 8,
    MAX_TEXT_BYTES = 1024,
    REMEMBER = 0x80, /* in a type byte: the object takes the next reference */
};

/* The first texts and numbers of an object, at any depth. They are enough for a key, which is (file, line,
 * function), and for a value, which is (primitive calls, calls, own seconds, cumulative seconds, callers). In
 * a sampled profile, the first two count the samples in the function itself, and in it or below it. */
typedef struct {
    RlsSpan texts[2];
    double numbers[4];
    guint8 n_texts, n_numbers;
} Object;

typedef struct {
    const guint8 *p, *end;
    GArray *references;
    gboolean cut, too_deep;
} Marshal;

static const guint8 *take(Marshal *self, guint64 size)
{
    self->cut |= size > (guint64)(self->end - self->p);
    if (self->cut)
        return NULL;
    self->p += size;
    return self->p - size;
}

static guint64 take_unsigned(Marshal *self, guint size)
{
    const guint8 *bytes = take(self, size);
    guint64 value = 0;
    for (guint i = 0; bytes && i < size; i++)
        value |= (guint64)bytes[i] << (8 * i);
    return value;
}

static void absorb(Object *self, const Object *item)
{
    for (guint i = 0; i < item->n_texts && self->n_texts < G_N_ELEMENTS(self->texts); i++)
        self->texts[self->n_texts++] = item->texts[i];
    for (guint i = 0; i < item->n_numbers && self->n_numbers < G_N_ELEMENTS(self->numbers); i++)
        self->numbers[self->n_numbers++] = item->numbers[i];
}

static double take_number(Marshal *self, char type)
{
    double number = 0;
    if (type == 'g') {
        guint64 bits = take_unsigned(self, 8);
        memcpy(&number, &bits, sizeof number);
        return number;
    }
    gint64 word = (gint32)take_unsigned(self, 4);
    if (type == 'i')
        return (double)word;
    /* A long: the word counts its digits, of 15 bits each, and has its sign. */
    for (gint64 i = 0; i < ABS(word) && !self->cut; i++)
        number += ldexp((double)take_unsigned(self, 2), 15 * (int)MIN(i, 100));
    return word < 0 ? -number : number;
}

/* Passes the mark that ends a dictionary, if it is next. */
static gboolean take_end(Marshal *self)
{
    return self->p < self->end && *self->p == '0' && take(self, 1);
}

static gboolean read_object(Marshal *self, Object *object, guint depth);

static gboolean read_content(Marshal *self, char type, Object *object, guint depth)
{
    Object item;
    if (type && strchr("ilg", type)) {
        *object = (Object){.numbers = {take_number(self, type)}, .n_numbers = 1};
    } else if (type && strchr("zZaAuts", type)) {
        guint64 size = take_unsigned(self, type == 'z' || type == 'Z' ? 1 : 4);
        *object = (Object){{{(const char *)take(self, size), MIN(size, MAX_TEXT_BYTES)}}, .n_texts = 1};
    } else if (type == ')' || type == '(') {
        for (guint64 count = take_unsigned(self, type == ')' ? 1 : 4); count > 0; count--) {
            if (!read_object(self, &item, depth + 1))
                return FALSE;
            absorb(object, &item);
        }
    } else if (type == '{') {
        while (!take_end(self))
            if (!read_object(self, &item, depth + 1))
                return FALSE;
    } else if (type == 'r') {
        guint64 reference = take_unsigned(self, 4);
        if (reference >= self->references->len)
            return FALSE;
        *object = g_array_index(self->references, Object, reference);
    } else {
        return type == 'N' || type == 'T' || type == 'F';
    }
    return !self->cut;
}

static gboolean read_object(Marshal *self, Object *object, guint depth)
{
    guint type = take_unsigned(self, 1), reference = self->references->len;
    *object = (Object){0};
    self->too_deep |= depth > MAX_DEPTH;
    if (self->too_deep || reference >= MAX_REFERENCES)
        return FALSE;
    if (type & REMEMBER)
        g_array_append_vals(self->references, object, 1);
    if (!read_content(self, (char)(type & ~REMEMBER), object, depth))
        return FALSE;
    if (type & REMEMBER)
        g_array_index(self->references, Object, reference) = *object;
    return TRUE;
}

/* "<built-in method time.sleep>" and "<method 'acquire' of '_thread.lock' objects>", as VizTracer has them.
 */
static const char *name_built_in(RlsSummary *summary, const char *name)
{
    static const char function[] = "<built-in method ";
    g_auto(GStrv) pieces = g_strsplit(name, "'", 6);
    if (g_strv_length(pieces) == 5 && g_str_equal(pieces[0], "<method "))
        return rls_summary_printf(summary, "%s.%s", pieces[3], pieces[1]);
    if (g_str_has_prefix(name, function) && g_str_has_suffix(name, ">"))
        return rls_summary_printf(summary, "%.*s", (int)(strlen(name) - strlen(function) - 1),
                                  name + strlen(function));
    return rls_summary_text(summary, name);
}

/* The key with which profiling.sampling marks its files, after all the functions. */
static gboolean is_sampled_mark(const Object *key)
{
    return key->n_texts == 1 && key->n_numbers == 0 && rls_span_is(key->texts[0], "__sampled__");
}

typedef struct {
    RlsSummary *summary;
    RlsPart *part;
    gboolean sampled;
    /* If it turns out to be sampled: */
    gint64 samples;
    GArray *waits; /* the rows of Python functions that only wait, as no call in C is shown */
} Reading;

static gboolean add_function(Reading *self, const Object *key, const Object *value)
{
    if (key->n_texts < 2 || key->n_numbers < 1 || value->n_numbers < 4 || !(fabs(key->numbers[0]) < 1e15))
        return FALSE;
    double calls = value->numbers[1], own = value->numbers[2] * 1e9, all = value->numbers[3] * 1e9;
    if (!(calls >= 0 && calls < 1e18 && fabs(own) < (double)RLS_TIME_LIMIT &&
          fabs(all) < (double)RLS_TIME_LIMIT))
        return FALSE;
    g_autofree char *file = g_strndup(key->texts[0].data, key->texts[0].size);
    g_autofree char *function = g_strndup(key->texts[1].data, key->texts[1].size);
    gboolean built_in = g_str_equal(file, "~") || !*file;
    const char *name = built_in
                           ? name_built_in(self->summary, function)
                           : rls_python_name_function(self->summary, function, file, (gint64)key->numbers[0]);
    /* SageMaker's off-CPU timer is a difference of two clocks, and can dip below 0. */
    RLS_PART_ADD(self->part, RLS_ROWS_FUNCTIONS, RlsFunction, NULL, RLS_NO_OPERATION, name,
                 built_in ? rls_python_builtin_category(name) : RLS_PYTHON, (gint64)calls,
                 MAX(llround(all), 0), MAX(llround(own), 0));
    guint row = self->part->rows[RLS_ROWS_FUNCTIONS]->len - 1;
    if (rls_python_function_wait(function, file))
        g_array_append_val(self->waits, row);
    if (value->numbers[0] > 0 && value->numbers[0] <= calls)
        self->samples = rls_add_times(self->samples, (gint64)value->numbers[0]);
    return TRUE;
}

static void finish_sampled(const Reading *self)
{
    GArray *functions = self->part->rows[RLS_ROWS_FUNCTIONS];
    for (guint i = 0; i < functions->len; i++)
        g_array_index(functions, RlsFunction, i).count = RLS_UNKNOWN;
    for (guint i = 0; i < self->waits->len; i++)
        g_array_index(functions, RlsFunction, g_array_index(self->waits, guint, i)).category = RLS_BLOCKED;
    self->part->format = "profiling.sampling";
    self->part->events = self->samples;
}

static gboolean read_unit(const RlsUnit *unit, GError **error)
{
    const char *path = unit->paths[0];
    g_autoptr(GBytes) bytes = rls_source_load(path, SIZE_LIMIT, error);
    if (!bytes)
        return FALSE;
    const guint8 *start = g_bytes_get_data(bytes, NULL);
    g_autoptr(GArray) references = g_array_new(FALSE, TRUE, sizeof(Object));
    Marshal self = {start, start + g_bytes_get_size(bytes), references};
    g_array_set_size(references, take_unsigned(&self, 1) & REMEMBER ? 1 : 0);

    RlsPart *part = rls_profile_add_part(unit->summary, path, "cprofile");
    g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(guint));
    Reading reading = {unit->summary, part, .waits = waits};
    gboolean sound = TRUE;
    for (guint entries = 0; sound && !unit->summary->excess && !take_end(&self); entries++) {
        if (entries == MAX_FUNCTIONS)
            return rls_fail(error, "%s: more than %d functions, the limit for a profile", path,
                            MAX_FUNCTIONS);
        Object key, value;
        sound = read_object(&self, &key, 1) && read_object(&self, &value, 1);
        if (sound && is_sampled_mark(&key))
            reading.sampled = TRUE;
        else if (sound && !add_function(&reading, &key, &value))
            rls_summary_add_problem(unit->summary, path, NULL, "damaged-record", 1,
                                    "an entry is not a function with its counts and times; skipped");
    }
    if (references->len >= MAX_REFERENCES)
        return rls_fail(error, "%s: more than %d shared objects, the limit for a profile", path,
                        MAX_REFERENCES);
    g_autofree char *place = g_strdup_printf("byte %td", self.p - start);
    const char *cause = self.cut        ? "the file ends before the profile does"
                        : self.too_deep ? "the profile is nested deeper than any that Python writes"
                                        : "the profile is damaged";
    if (!part->rows[RLS_ROWS_FUNCTIONS] && sound && reading.sampled) {
        g_ptr_array_remove(unit->summary->parts, part);
        rls_summary_add_problem(unit->summary, path, NULL, RLS_PROBLEM_NO_SAMPLES, 1,
                                "the profile is empty: the profiler took no sample");
        return TRUE;
    }
    if (!part->rows[RLS_ROWS_FUNCTIONS])
        return rls_fail(error, "%s: %s (%s), and no function could be read", path, cause, place);
    if (!sound)
        rls_summary_add_problem(unit->summary, path, place, self.cut ? "cut-off" : "damaged", 1,
                                "%s; the functions before this point are used", cause);
    if (reading.sampled)
        finish_sampled(&reading);
    rls_profile_finish_part(part, part->events);
    return TRUE;
}

/* A dictionary whose first key is a function: a text, a number and a text. */
static gboolean recognise(const RlsHead *head)
{
    const guint8 *start = (const guint8 *)head->data;
    if ((*start & ~REMEMBER) != '{')
        return FALSE;
    g_autoptr(GArray) references = g_array_new(FALSE, TRUE, sizeof(Object));
    g_array_set_size(references, *start & REMEMBER ? 1 : 0);
    Marshal self = {start + 1, start + head->size, references};
    Object key;
    return read_object(&self, &key, 1) && ((key.n_texts == 2 && key.n_numbers == 1) || is_sampled_mark(&key));
}

const RlsReader rls_cprofile_reader = {"cprofile", recognise, NULL, read_unit};
