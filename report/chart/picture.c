#include "report/chart/picture-private.h"

#include <math.h>

static const RlsBox nothing = {INFINITY, INFINITY, -INFINITY, -INFINITY};

RlsBox rls_box_unite(RlsBox a, RlsBox b)
{
    return (RlsBox){fmin(a.left, b.left), fmin(a.top, b.top), fmax(a.right, b.right),
                    fmax(a.bottom, b.bottom)};
}

/* The point that lies the given shares along and down the shape. */
static RlsPoint point_of(const RlsPictureShape *shape, double along, double down)
{
    double x = along * shape->size.x, y = down * shape->size.y;
    double cosine = cos(shape->radians), sine = sin(shape->radians);
    return (RlsPoint){shape->at.x + x * cosine - y * sine, shape->at.y + x * sine + y * cosine};
}

static RlsPoint corner_of(const RlsPictureShape *shape, guint corner)
{
    return point_of(shape, corner == 1 || corner == 2, corner >= 2);
}

static RlsBox measure_shape(const RlsPictureShape *self)
{
    RlsBox bounds = nothing;
    double pad = self->width / 2;
    for (guint i = 0; i < 4; i++) {
        RlsPoint corner = corner_of(self, i);
        bounds =
            rls_box_unite(bounds, (RlsBox){corner.x - pad, corner.y - pad, corner.x + pad, corner.y + pad});
    }
    return bounds;
}

static void clear_shape(gpointer data)
{
    RlsPictureShape *shape = data;
    g_clear_object(&shape->text.layout);
    g_clear_pointer(&shape->points, g_array_unref);
    g_clear_pointer(&shape->tip, g_ref_string_release);
}

RlsPicture *rls_picture_new(void)
{
    RlsPicture *self = g_new0(RlsPicture, 1);
    self->shapes = g_array_new(FALSE, FALSE, sizeof(RlsPictureShape));
    g_array_set_clear_func(self->shapes, clear_shape);
    self->bounds = nothing;
    return self;
}

void rls_picture_free(RlsPicture *self)
{
    g_array_unref(self->shapes);
    g_clear_pointer(&self->tip, g_ref_string_release);
    g_free(self);
}

static void add_shape(RlsPicture *self, RlsPictureShape shape)
{
    if (shape.text.layout)
        g_object_ref(shape.text.layout);
    if (shape.points)
        g_array_ref(shape.points);
    if (shape.tip || self->tip)
        shape.tip = g_ref_string_acquire(shape.tip ? shape.tip : self->tip);
    shape.bounds = measure_shape(&shape);
    g_array_append_val(self->shapes, shape);
    self->bounds = rls_box_unite(self->bounds, shape.bounds);
}

void rls_picture_add_box(RlsPicture *self, RlsBox box, RlsFill fill)
{
    add_shape(self,
              (RlsPictureShape){
                  RLS_SHAPE_BOX, {box.left, box.top}, {box.right - box.left, box.bottom - box.top}, fill});
}

void rls_picture_add_line(RlsPicture *self, RlsPoint from, RlsPoint to, double width, RlsColor color)
{
    add_shape(self, (RlsPictureShape){RLS_SHAPE_LINE, from, {to.x - from.x, to.y - from.y}, {color}, width});
}

static void add_points(RlsPicture *self, const RlsPoint *points, guint count, double width, RlsFill fill)
{
    g_return_if_fail(count > 0);
    RlsBox box = nothing;
    for (const RlsPoint *p = points; p < points + count; p++)
        box = rls_box_unite(box, (RlsBox){p->x, p->y, p->x, p->y});
    g_autoptr(GArray) offsets = g_array_sized_new(FALSE, FALSE, sizeof(RlsPoint), count);
    for (const RlsPoint *p = points; p < points + count; p++)
        g_array_append_vals(offsets, &(RlsPoint){p->x - box.left, p->y - box.top}, 1);
    add_shape(self, (RlsPictureShape){RLS_SHAPE_PATH,
                                      {box.left, box.top},
                                      {box.right - box.left, box.bottom - box.top},
                                      fill,
                                      width,
                                      .points = offsets});
}

void rls_picture_add_path(RlsPicture *self, const RlsPoint *points, guint count, double width, RlsFill pen)
{
    add_points(self, points, count, width, pen);
}

void rls_picture_add_polygon(RlsPicture *self, const RlsPoint *points, guint count, RlsFill fill)
{
    add_points(self, points, count, 0, fill);
}

void rls_picture_add_outline(RlsPicture *self, RlsBox box, double width, RlsColor color)
{
    const RlsPoint corners[] = {
        {box.left, box.top}, {box.right, box.top}, {box.right, box.bottom}, {box.left, box.bottom}};
    for (guint i = 0; i < 4; i++)
        rls_picture_add_line(self, corners[i], corners[(i + 1) % 4], width, color);
}

void rls_picture_add_dot(RlsPicture *self, RlsPoint centre, double radius, RlsFill fill)
{
    add_shape(self,
              (RlsPictureShape){
                  RLS_SHAPE_DOT, {centre.x - radius, centre.y - radius}, {2 * radius, 2 * radius}, fill});
}

void rls_picture_add_region(RlsPicture *self, RlsBox box, const char *text)
{
    g_autoptr(GRefString) tip = g_ref_string_new(text);
    add_shape(self, (RlsPictureShape){RLS_SHAPE_REGION,
                                      {box.left, box.top},
                                      {box.right - box.left, box.bottom - box.top},
                                      .tip = tip});
}

void rls_picture_set_tip(RlsPicture *self, const char *tip)
{
    g_clear_pointer(&self->tip, g_ref_string_release);
    self->tip = tip ? g_ref_string_new(tip) : NULL;
}

void rls_picture_add_text(RlsPicture *self, const RlsText *text, RlsPlacement place, RlsColor color)
{
    if (!*pango_layout_get_text(text->layout))
        return;
    RlsPictureShape shape = {RLS_SHAPE_TEXT, place.at,      {text->width, text->height},
                             {color},        .text = *text, .radians = -place.degrees * G_PI / 180};
    shape.at = point_of(&shape, -place.anchor.x, -place.anchor.y);
    add_shape(self, shape);
}

void rls_picture_add_backing(RlsPicture *self, const RlsText *text, RlsPlacement place, RlsColor color)
{
    double left = place.at.x - place.anchor.x * text->width, top = place.at.y - place.anchor.y * text->height;
    rls_picture_add_box(self, (RlsBox){left - 1, top, left + text->width + 1, top + text->height},
                        (RlsFill){color});
    g_array_index(self->shapes, RlsPictureShape, self->shapes->len - 1).backing = TRUE;
}

void rls_picture_clear_texts(RlsPicture *self, RlsBox box)
{
    for (guint i = self->shapes->len; i-- > 0;) {
        const RlsPictureShape *shape = &g_array_index(self->shapes, RlsPictureShape, i);
        if (shape->kind != RLS_SHAPE_TEXT || shape->bounds.right <= box.left ||
            shape->bounds.left >= box.right || shape->bounds.bottom <= box.top ||
            shape->bounds.top >= box.bottom)
            continue;
        guint count = i > 0 && shape[-1].backing ? 2 : 1;
        i -= count - 1;
        g_array_remove_range(self->shapes, i, count);
    }
}

void rls_picture_add_picture(RlsPicture *self, const RlsPicture *other, RlsPoint corner)
{
    RlsBox bounds = rls_picture_get_bounds(other);
    rls_picture_add_shifted(self, other, (RlsPoint){corner.x - bounds.left, corner.y - bounds.top});
}

void rls_picture_add_shifted(RlsPicture *self, const RlsPicture *other, RlsPoint offset)
{
    for (guint i = 0; i < other->shapes->len; i++) {
        RlsPictureShape shape = g_array_index(other->shapes, RlsPictureShape, i);
        shape.at.x += offset.x;
        shape.at.y += offset.y;
        add_shape(self, shape);
    }
    RlsBox box = other->bounds;
    rls_picture_reserve(
        self, (RlsBox){box.left + offset.x, box.top + offset.y, box.right + offset.x, box.bottom + offset.y});
}

void rls_picture_reserve(RlsPicture *self, RlsBox box)
{
    self->bounds = rls_box_unite(self->bounds, box);
}

RlsBox rls_picture_get_bounds(const RlsPicture *self)
{
    return self->shapes->len ? self->bounds : (RlsBox){0};
}

RlsPoint rls_picture_get_extent(const RlsPicture *self)
{
    RlsBox bounds = rls_picture_get_bounds(self);
    return (RlsPoint){bounds.right - bounds.left, bounds.bottom - bounds.top};
}

void rls_picture_set_page(RlsPicture *self, RlsPoint size, double zoom, RlsColor paper)
{
    RlsBox bounds = rls_picture_get_bounds(self);
    self->page = size;
    self->paper = paper;
    cairo_matrix_init(&self->to_page, zoom, 0, 0, zoom, (size.x - zoom * (bounds.left + bounds.right)) / 2,
                      (size.y - zoom * (bounds.top + bounds.bottom)) / 2);
}

RlsPoint rls_picture_get_page(const RlsPicture *self)
{
    return self->page;
}

GArray *rls_picture_list_texts(const RlsPicture *self)
{
    GArray *boxes = g_array_new(FALSE, FALSE, sizeof(RlsTextBox));
    for (guint i = 0; i < self->shapes->len; i++) {
        const RlsPictureShape *shape = &g_array_index(self->shapes, RlsPictureShape, i);
        if (shape->kind != RLS_SHAPE_TEXT)
            continue;
        PangoLayout *layout = shape->text.layout;
        double size =
            pango_units_to_double(pango_font_description_get_size(pango_layout_get_font_description(layout)));
        RlsTextBox box = {pango_layout_get_text(layout), .size = size * shape->text.scale * self->to_page.xx,
                          .lines = shape->text.lines};
        for (guint corner = 0; corner < 4; corner++) {
            box.corners[corner] = corner_of(shape, corner);
            cairo_matrix_transform_point(&self->to_page, &box.corners[corner].x, &box.corners[corner].y);
        }
        g_array_append_val(boxes, box);
    }
    return boxes;
}
