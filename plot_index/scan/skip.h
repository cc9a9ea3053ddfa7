/* Finds the end of a JSON list or object without parsing it. Most bytes of a trace pass through here. */
#pragma once

#include <glib.h>

/* Start it as {0}, at the opening bracket. It carries a search from one piece of text into the next. */
typedef struct {
    gsize depth;
    char opening; /* only brackets of this kind count, which in JSON comes to the same */
    gboolean in_string, escaped;
    gboolean torn; /* a line ended inside a string: the quotes are out of step */
} RlsSkip;

/* Just past the closing bracket, or past the line end that set torn; NULL if neither comes before end. */
typedef const char *(*RlsSkipFunc)(RlsSkip *self, const char *text, const char *end);

/* Marks a function that may run only if rls_skip_choose() gives another version than the portable one. */
#define RLS_VECTOR_CODE __attribute__((target("avx2,pclmul,bmi")))

const char *rls_skip_portable(RlsSkip *self, const char *text, const char *end);
/* The fastest version that this processor runs. All give the same results. */
RlsSkipFunc rls_skip_choose(void);
