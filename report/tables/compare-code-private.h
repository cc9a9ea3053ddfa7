/* The functions and lines of both sides of a comparison. An index of 0 is the base, and 1 the new side. */
#pragma once

#include "report/tables/compare-code.h"

/* The time of a line or a function on one side. */
typedef struct {
    double seconds; /* the mean over the runs */
    gint64 samples;
    /* What the latest run has added to seconds, and the sum of the squares of what each earlier one added. */
    gint64 run;
    double in_run, squares;
} RlsCodeTime;

typedef struct RlsCodeLine RlsCodeLine;
struct RlsCodeLine {
    gint64 number, first_line, hash; /* each may be RLS_UNKNOWN */
    RlsCodeTime time;
    const char *callee;
    double callee_seconds;
    RlsCodeLine *partner; /* on the other side */
};

typedef struct {
    const char *name, *origin;
    const char *files[2]; /* NULL on a side that lacks it, and "" if it has no file */
    RlsCodeTime times[2];
    GPtrArray *lines[2]; /* RlsCodeLine, by number */
} RlsCodeFunction;

/* The RlsCodeFunction of both sides, with the same function as one. Their texts belong to the datasets. */
GPtrArray *rls_code_load_functions(const RlsCodeSide sides[2]);
/* Sets the partners of the function's lines. FALSE if the stacks do not tell which line is which. */
gboolean rls_code_match_lines(const RlsCodeFunction *function);
