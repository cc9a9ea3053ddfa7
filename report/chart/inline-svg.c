#include "report/chart/inline-svg.h"

#include <math.h>
#include <string.h>

#include "common/format.h"
#include "report/chart/picture-private.h"
#include "report/chart/theme.h"

typedef struct {
    GString *out;
    const char *prefix;
    gboolean patterns[RLS_N_HATCHES][2]; /* which are used, in dark ink and in white */
} Writer;

/* To a hundredth, without the zeros. */
static void append_number(GString *out, const char *before, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(out, before);
    g_string_append(out, g_ascii_formatd(text, sizeof text, "%.9g", round(number * 100) / 100 + 0.0));
}

static void append_attribute(GString *out, const char *name, double number)
{
    g_string_append_c(out, ' ');
    g_string_append(out, name);
    append_number(out, "=\"", number);
    g_string_append_c(out, '"');
}

static void append_escaped(GString *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *visible = rls_format_line(*line);
        g_autofree char *escaped = g_markup_escape_text(visible, -1);
        g_string_append(out, escaped);
        g_string_append(out, line[1] ? "\n" : "");
    }
}

/* paint is "fill" or "stroke". */
static void append_paint(GString *out, const char *paint, RlsFill fill)
{
    static const char *const roles[] = {NULL, RLS_THEME_ROLES};
    g_string_append_printf(out, " %s=\"#%06x\"", paint, fill.color & 0xFFFFFF);
    if (RLS_COLOR_ROLE(fill.color))
        g_string_append_printf(out, " class=\"%c-%s\"", *paint, roles[RLS_COLOR_ROLE(fill.color)]);
    if (fill.fade > 0)
        append_attribute(out, "opacity", 1 - fill.fade);
}

static void append_dashes(GString *out, double dash, double gap)
{
    append_number(out, " stroke-dasharray=\"", dash);
    append_number(out, " ", gap);
    g_string_append_c(out, '"');
}

/* Leaves the tag open. */
static void open_geometry(GString *out, const RlsPictureShape *shape)
{
    RlsPoint at = shape->at, size = shape->size;
    if (shape->kind == RLS_SHAPE_DOT) {
        g_string_append(out, "<circle");
        append_attribute(out, "cx", at.x + size.x / 2);
        append_attribute(out, "cy", at.y + size.y / 2);
        append_attribute(out, "r", size.x / 2);
        return;
    }
    g_string_append(out, "<path d=\"");
    for (guint i = 0; i < (shape->points ? shape->points->len : 1); i++) {
        RlsPoint offset = shape->points ? g_array_index(shape->points, RlsPoint, i) : (RlsPoint){0};
        append_number(out, i ? " " : "M", at.x + offset.x);
        append_number(out, " ", at.y + offset.y);
    }
    if (shape->kind == RLS_SHAPE_BOX) {
        append_number(out, "h", size.x);
        append_number(out, "v", size.y);
        append_number(out, "h", -size.x);
    } else if (shape->kind == RLS_SHAPE_LINE) {
        append_number(out, "l", size.x);
        append_number(out, " ", size.y);
    }
    g_string_append_c(out, '"');
}

static void append_figure(Writer *self, const RlsPictureShape *shape)
{
    open_geometry(self->out, shape);
    append_paint(self->out, shape->width > 0 ? "stroke" : "fill", shape->fill);
    if (shape->width > 0)
        append_attribute(self->out, "stroke-width", shape->width);
    if (shape->width > 0 && shape->fill.hatch != RLS_HATCH_NONE)
        append_dashes(self->out, rls_stripes[shape->fill.hatch].pen[0],
                      rls_stripes[shape->fill.hatch].pen[1]);
    g_string_append(self->out, "/>");
    if (shape->fill.hatch == RLS_HATCH_NONE || shape->width > 0)
        return;
    gboolean white = rls_palette_get_contrast(shape->fill.color) == 0xFFFFFF;
    self->patterns[shape->fill.hatch][white] = TRUE;
    open_geometry(self->out, shape);
    g_string_append_printf(self->out, " fill=\"url(#%s-%d-%d)\"/>", self->prefix, shape->fill.hatch, white);
}

static void append_region(GString *out, const RlsPictureShape *shape)
{
    g_string_append(out, "<rect data-region=\"");
    append_escaped(out, shape->tip);
    g_string_append_c(out, '"');
    append_attribute(out, "x", shape->at.x);
    append_attribute(out, "y", shape->at.y);
    append_attribute(out, "width", shape->size.x);
    append_attribute(out, "height", shape->size.y);
    g_string_append(out, "/>");
}

/* Each line is held to the width that it was measured at, whatever font the browser has. */
static void append_text(GString *out, const RlsPictureShape *shape)
{
    const RlsText *text = &shape->text;
    const PangoFontDescription *font = pango_layout_get_font_description(text->layout);
    double unit = text->scale / PANGO_SCALE, size = pango_font_description_get_size(font) * unit;
    PangoLayoutIter *lines = pango_layout_get_iter(text->layout);
    do {
        const PangoLayoutLine *line = pango_layout_iter_get_line_readonly(lines);
        g_autofree char *words =
            g_strndup(pango_layout_get_text(text->layout) + line->start_index, line->length);
        PangoRectangle box;
        pango_layout_iter_get_line_extents(lines, NULL, &box);
        g_string_append(out, "<text");
        append_attribute(out, "x", shape->at.x - text->left + box.x * unit);
        append_attribute(out, "y", shape->at.y - text->top + pango_layout_iter_get_baseline(lines) * unit);
        append_attribute(out, "textLength", box.width * unit);
        if (shape->radians != 0) {
            append_number(out, " transform=\"rotate(", shape->radians * 180 / G_PI);
            append_number(out, " ", shape->at.x);
            append_number(out, " ", shape->at.y);
            g_string_append(out, ")\"");
        }
        if (fabs(size - RLS_LABEL_SIZE) > 0.01)
            append_attribute(out, "font-size", size);
        if (pango_font_description_get_weight(font) != PANGO_WEIGHT_NORMAL)
            append_attribute(out, "font-weight", pango_font_description_get_weight(font));
        append_paint(out, "fill", shape->fill);
        g_string_append_c(out, '>');
        append_escaped(out, g_strchomp(words));
        g_string_append(out, "</text>");
    } while (pango_layout_iter_next_line(lines));
    pango_layout_iter_free(lines);
}

static void append_pattern(const Writer *self, RlsHatch hatch, gboolean white)
{
    G_STATIC_ASSERT((int)RLS_HATCH_PITCH == 5);
    const RlsStripes *stripes = &rls_stripes[hatch];
    g_string_append_printf(
        self->out,
        "<pattern id=\"%s-%d-%d\" width=\"10\" height=\"10\" patternUnits=\"userSpaceOnUse\">"
        "<path d=\"%s%s%s%s\"",
        self->prefix, hatch, white,
        stripes->rising ? "M-5 5l15-15M-5 10l15-15M-5 15l20-20M0 15l15-15M5 15l10-10" : "",
        stripes->falling ? "M-5 5l10 10M-5 0l15 15M-5-5l20 20M0-5l15 15M5-5l10 10" : "",
        stripes->level ? "M-1.25 2.5h15M-3.75 7.5h15" : "", stripes->upright ? "M2.5 0v10M7.5 0v10" : "");
    append_paint(self->out, "stroke",
                 (RlsFill){rls_palette_get_contrast(white ? 0 : 0xFFFFFF), .fade = 1 - RLS_HATCH_OPACITY});
    append_attribute(self->out, "stroke-width", stripes->width);
    if (stripes->dash > 0)
        append_dashes(self->out, stripes->dash * RLS_HATCH_PITCH, (1 - stripes->dash) * RLS_HATCH_PITCH);
    g_string_append(self->out, "/></pattern>");
}

static const char *find_family(const RlsPicture *picture)
{
    for (guint i = 0; i < picture->shapes->len; i++) {
        PangoLayout *layout = g_array_index(picture->shapes, RlsPictureShape, i).text.layout;
        if (layout)
            return pango_font_description_get_family(pango_layout_get_font_description(layout));
    }
    return "sans-serif";
}

static void open_svg(const RlsPicture *picture, const char *label, GString *out)
{
    const cairo_matrix_t *page = &picture->to_page;
    append_number(out, "<svg viewBox=\"", -page->x0 / page->xx);
    append_number(out, " ", -page->y0 / page->xx);
    append_number(out, " ", picture->page.x / page->xx);
    append_number(out, " ", picture->page.y / page->xx);
    append_number(out, "\" width=\"", picture->page.x);
    append_number(out, "pt\" height=\"", picture->page.y);
    g_string_append(out, "pt\" role=\"img\" aria-label=\"");
    append_escaped(out, label);
    g_string_append(out,
                    "\" fill=\"none\" stroke-linecap=\"round\" stroke-linejoin=\"round\" font-family=\"");
    append_escaped(out, find_family(picture));
    append_number(out, ",system-ui,sans-serif\" font-size=\"", RLS_LABEL_SIZE);
    g_string_append(out, "\">");
}

void rls_picture_append_svg(const RlsPicture *self, const char *prefix, const char *label, GString *out)
{
    Writer writer = {out, prefix};
    open_svg(self, label, out);
    const char *tip = NULL;
    for (guint i = 0; i < self->shapes->len; i++) {
        const RlsPictureShape *shape = &g_array_index(self->shapes, RlsPictureShape, i);
        if (shape->kind == RLS_SHAPE_REGION) {
            g_string_append(out, tip ? "</g>" : "");
            tip = NULL;
            append_region(out, shape);
            continue;
        }
        if (shape->tip != tip) {
            g_string_append(out, tip ? "</g>" : "");
            tip = shape->tip;
            if (tip) {
                g_string_append(out, "<g class=\"mark\"><title>");
                append_escaped(out, tip);
                g_string_append(out, "</title>");
            }
        }
        if (shape->kind == RLS_SHAPE_TEXT)
            append_text(out, shape);
        else
            append_figure(&writer, shape);
    }
    g_string_append(out, tip ? "</g>" : "");
    for (RlsHatch hatch = 0; hatch < RLS_N_HATCHES; hatch++)
        for (gboolean white = FALSE; white <= TRUE; white++)
            if (writer.patterns[hatch][white])
                append_pattern(&writer, hatch, white);
    g_string_append(out, "</svg>");
}
