/* The one place that draws with cairo. */
#include "report/chart/picture-private.h"

#include <math.h>
#include <pango/pangocairo.h>

const RlsStripes rls_stripes[RLS_N_HATCHES] = {
    [RLS_HATCH_RISING] = {.rising = TRUE, .width = 0.7, .pen = {5, 3}},
    [RLS_HATCH_FALLING] = {.falling = TRUE, .width = 0.7, .pen = {0.1, 2.6}},
    [RLS_HATCH_CROSSED] = {.rising = TRUE, .falling = TRUE, .width = 0.7, .pen = {2.5, 2.5}},
    [RLS_HATCH_GRID] = {.level = TRUE, .upright = TRUE, .width = 0.7, .pen = {9, 3}},
    [RLS_HATCH_DOTS] = {.level = TRUE, .dash = 0.01, .width = 1.7, .pen = {2, 5}},
    [RLS_HATCH_LEVEL] = {.level = TRUE, .width = 0.7, .pen = {7, 6}},
    [RLS_HATCH_UPRIGHT] = {.upright = TRUE, .width = 0.7, .pen = {0.1, 5}},
    [RLS_HATCH_DASHES] = {.level = TRUE, .dash = 0.4, .width = 0.9, .pen = {4, 7}},
    [RLS_HATCH_SLASHES] = {.rising = TRUE, .width = 1.7, .pen = {13, 3}},
};

static void set_color(cairo_t *cr, RlsColor color, double alpha)
{
    cairo_set_source_rgba(cr, (color >> 16 & 0xFF) / 255.0, (color >> 8 & 0xFF) / 255.0,
                          (color & 0xFF) / 255.0, alpha);
}

static gboolean has_pixels(cairo_t *cr)
{
    return cairo_surface_get_type(cairo_get_target(cr)) == CAIRO_SURFACE_TYPE_IMAGE;
}

static RlsPoint snap(cairo_t *cr, double x, double y)
{
    if (has_pixels(cr)) {
        cairo_user_to_device(cr, &x, &y);
        x = floor(x + 0.5001); /* over 0.5, so that an edge that two shapes share rounds alike for both */
        y = floor(y + 0.5001);
        cairo_device_to_user(cr, &x, &y);
    }
    return (RlsPoint){x, y};
}

static void trace_box(cairo_t *cr, RlsBox box)
{
    RlsPoint from = snap(cr, box.left, box.top), to = snap(cr, box.right, box.bottom);
    cairo_rectangle(cr, from.x, from.y, to.x - from.x, to.y - from.y);
}

/* Parallel lines through box that move slope to the right for each point downward. */
static void trace_stripes(cairo_t *cr, RlsBox box, int slope)
{
    double height = box.bottom - box.top;
    double start = slope > 0 ? box.left - height : box.left, end = slope < 0 ? box.right + height : box.right;
    for (int i = 0; i * RLS_HATCH_PITCH < end - start; i++) {
        cairo_move_to(cr, start + (i + 0.5) * RLS_HATCH_PITCH - slope, box.top - 1);
        cairo_rel_line_to(cr, slope * (height + 2), height + 2);
    }
}

/* Fills the current path, which lies within box. */
static void paint_area(cairo_t *cr, RlsBox box, RlsFill fill)
{
    if (fill.hatch == RLS_HATCH_NONE) {
        cairo_fill(cr);
        return;
    }
    const RlsStripes *stripes = &rls_stripes[fill.hatch];
    cairo_fill_preserve(cr);
    cairo_clip(cr);
    if (stripes->rising)
        trace_stripes(cr, box, -1);
    if (stripes->falling)
        trace_stripes(cr, box, 1);
    if (stripes->upright)
        trace_stripes(cr, box, 0);
    for (int i = 0; stripes->level && i * RLS_HATCH_PITCH < box.bottom - box.top; i++) {
        double start = box.left - RLS_HATCH_PITCH * (i % 2 ? 0.75 : 0.25);
        cairo_move_to(cr, start, box.top + (i + 0.5) * RLS_HATCH_PITCH);
        cairo_rel_line_to(cr, box.right - start + 1, 0);
    }
    if (stripes->dash > 0) {
        cairo_set_dash(cr, (double[]){stripes->dash * RLS_HATCH_PITCH, (1 - stripes->dash) * RLS_HATCH_PITCH},
                       2, 0);
        cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    }
    set_color(cr, rls_palette_get_contrast(fill.color), RLS_HATCH_OPACITY);
    cairo_set_line_width(cr, stripes->width);
    cairo_stroke(cr);
}

static void paint_path(cairo_t *cr, const RlsPictureShape *shape)
{
    for (guint i = 0; i < shape->points->len; i++) {
        RlsPoint offset = g_array_index(shape->points, RlsPoint, i);
        cairo_line_to(cr, shape->at.x + offset.x, shape->at.y + offset.y);
    }
    if (shape->width == 0) {
        paint_area(cr, shape->bounds, shape->fill);
        return;
    }
    cairo_set_dash(cr, rls_stripes[shape->fill.hatch].pen, shape->fill.hatch == RLS_HATCH_NONE ? 0 : 2, 0);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_width(cr, shape->width);
    cairo_stroke(cr);
}

static void paint_line(cairo_t *cr, const RlsPictureShape *line)
{
    double width = line->width;
    RlsPoint ends[] = {line->at, {line->at.x + line->size.x, line->at.y + line->size.y}};
    if (has_pixels(cr) && (line->size.x == 0 || line->size.y == 0)) {
        double pixel = 1, unused = 0;
        cairo_device_to_user_distance(cr, &pixel, &unused);
        width = fmax(1, round(width / pixel)) * pixel;
        for (guint i = 0; i < G_N_ELEMENTS(ends); i++) {
            RlsPoint corner = snap(cr, ends[i].x - width / 2, ends[i].y - width / 2);
            ends[i] = (RlsPoint){corner.x + width / 2, corner.y + width / 2};
        }
    }
    cairo_move_to(cr, ends[0].x, ends[0].y);
    cairo_line_to(cr, ends[1].x, ends[1].y);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_SQUARE);
    cairo_set_line_width(cr, width);
    cairo_stroke(cr);
}

static void paint_text(cairo_t *cr, const RlsPictureShape *shape)
{
    cairo_translate(cr, shape->at.x, shape->at.y);
    cairo_rotate(cr, shape->radians);
    cairo_translate(cr, -shape->text.left, -shape->text.top);
    cairo_scale(cr, shape->text.scale, shape->text.scale);
    /* On an image cairo moves each glyph to a whole pixel, which makes a slanted line wobble. */
    if (has_pixels(cr) && fabs(sin(2 * shape->radians)) > 1e-6) {
        pango_cairo_layout_path(cr, shape->text.layout);
        cairo_fill(cr);
    } else {
        pango_cairo_show_layout(cr, shape->text.layout);
    }
}

static void paint_shape(cairo_t *cr, const RlsPictureShape *shape)
{
    cairo_save(cr);
    cairo_new_path(cr);
    set_color(cr, shape->fill.color, 1 - shape->fill.fade);
    switch (shape->kind) {
    case RLS_SHAPE_REGION:
        break;
    case RLS_SHAPE_BOX:
        trace_box(cr, shape->bounds);
        paint_area(cr, shape->bounds, shape->fill);
        break;
    case RLS_SHAPE_DOT:
        cairo_arc(cr, shape->at.x + shape->size.x / 2, shape->at.y + shape->size.y / 2, shape->size.x / 2, 0,
                  2 * G_PI);
        paint_area(cr, shape->bounds, shape->fill);
        break;
    case RLS_SHAPE_PATH:
        paint_path(cr, shape);
        break;
    case RLS_SHAPE_LINE:
        paint_line(cr, shape);
        break;
    case RLS_SHAPE_TEXT:
        paint_text(cr, shape);
        break;
    }
    cairo_restore(cr);
}

void rls_picture_paint(const RlsPicture *self, cairo_t *cr)
{
    cairo_save(cr);
    set_color(cr, self->paper, 1);
    trace_box(cr, (RlsBox){0, 0, self->page.x, self->page.y});
    cairo_fill(cr);
    cairo_transform(cr, &self->to_page);
    RlsBox clip;
    cairo_clip_extents(cr, &clip.left, &clip.top, &clip.right, &clip.bottom);
    for (guint i = 0; i < self->shapes->len; i++) {
        const RlsPictureShape *shape = &g_array_index(self->shapes, RlsPictureShape, i);
        if (shape->bounds.bottom + 1 >= clip.top && shape->bounds.top - 1 <= clip.bottom)
            paint_shape(cr, shape);
    }
    cairo_restore(cr);
}
