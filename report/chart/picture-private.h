#pragma once

#include "report/chart/picture.h"

typedef enum {
    RLS_SHAPE_BOX,
    RLS_SHAPE_LINE,
    RLS_SHAPE_TEXT,
    RLS_SHAPE_PATH, /* a line through points or, without a width, the area within them */
    RLS_SHAPE_DOT,
    RLS_SHAPE_REGION, /* a box that is not painted. Its tip is its text */
} RlsShapeKind;

typedef struct {
    RlsShapeKind kind;
    RlsPoint at;   /* a box's or a text's top left, or a line's start */
    RlsPoint size; /* width and height, or the way to a line's end */
    RlsFill fill;
    double width;   /* of a line */
    double radians; /* of a text, clockwise */
    RlsText text;
    GArray *points; /* RlsPoint, from at */
    char *tip;      /* a GRefString */
    RlsBox bounds;
    gboolean backing; /* of the text that follows */
} RlsPictureShape;

/* A hatch is stripes in one or two directions. */
typedef struct {
    gboolean rising, falling, level, upright;
    double dash; /* the inked share of each pitch; 0 for whole lines */
    double width;
    double pen[2]; /* the dash and the gap of a line that stands for this hatch */
} RlsStripes;

#define RLS_HATCH_PITCH 5.0
#define RLS_HATCH_OPACITY 0.5
extern const RlsStripes rls_stripes[RLS_N_HATCHES];

struct RlsPicture {
    GArray *shapes; /* RlsPictureShape */
    RlsBox bounds;
    char *tip; /* for the shapes to come */
    RlsPoint page;
    RlsColor paper;
    cairo_matrix_t to_page;
};
