#include "report/chart/encode.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>
#include <string.h>

#include "common/message.h"
#include "report/chart/png-private.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

const char *const rls_image_suffixes[] = {
    [RLS_IMAGE_PNG] = "png", [RLS_IMAGE_PDF] = "pdf", [RLS_IMAGE_SVG] = "svg", NULL};

gboolean rls_image_format_from_path(const char *path, RlsImageFormat *format, GError **error)
{
    const char *dot = strrchr(path, '.');
    for (guint i = 0; dot && rls_image_suffixes[i]; i++) {
        if (g_ascii_strcasecmp(dot + 1, rls_image_suffixes[i]) == 0) {
            *format = i;
            return TRUE;
        }
    }
    g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE, "%s: the name must end in .png, .pdf or .svg", path);
    return FALSE;
}

static cairo_status_t append(void *out, const unsigned char *data, unsigned int size)
{
    g_string_append_len(out, (const char *)data, size);
    return CAIRO_STATUS_SUCCESS;
}

/* cairo 1.16 leaks an array of its own here when it embeds a CJK font. */
static void finish(cairo_surface_t *surface)
{
#ifdef __SANITIZE_ADDRESS__
    __lsan_disable();
    cairo_surface_finish(surface);
    __lsan_enable();
#else
    cairo_surface_finish(surface);
#endif
}

/* Takes over the surface. */
static gboolean paint_and_finish(cairo_surface_t *surface, RlsPaintFunc paint, gpointer data, GError **error)
{
    cairo_t *cr = cairo_create(surface);
    paint(data, cr);
    cairo_status_t status = cairo_status(cr);
    cairo_destroy(cr);
    finish(surface);
    if (status == CAIRO_STATUS_SUCCESS)
        status = cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return status == CAIRO_STATUS_SUCCESS ||
           rls_fail(error, "cannot draw: %s", cairo_status_to_string(status));
}

gboolean rls_pdf_write(RlsPoint page, RlsPaintFunc paint, gpointer data, GString *out, GError **error)
{
    cairo_surface_t *surface = cairo_pdf_surface_create_for_stream(append, out, page.x, page.y);
    cairo_pdf_surface_restrict_to_version(surface, CAIRO_PDF_VERSION_1_5); /* the newest that pdfTeX takes */
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATOR, "rls");
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "2000-01-01T00:00:00Z");
    return paint_and_finish(surface, paint, data, error);
}

static void paint_picture(gpointer picture, cairo_t *cr)
{
    rls_picture_paint(picture, cr);
}

static gboolean write_pdf(const RlsPicture *picture, GString *out, GError **error)
{
    return rls_pdf_write(rls_picture_get_page(picture), paint_picture, (gpointer)picture, out, error);
}

/* cairo writes glyphs as outlines, which look the same everywhere. Invisible text on top of them lets a
 * reader search and copy. */
static void append_text_layer(const RlsPicture *picture, GString *out)
{
    g_autoptr(GArray) boxes = rls_picture_list_texts(picture);
    g_string_append(out, "<g fill-opacity=\"0\" font-family=\"sans-serif\">\n");
    for (guint i = 0; i < boxes->len; i++) {
        const RlsTextBox *box = &g_array_index(boxes, RlsTextBox, i);
        RlsPoint at = box->corners[0], along = {box->corners[1].x - at.x, box->corners[1].y - at.y};
        g_autofree char *text = g_markup_escape_text(box->text, -1);
        g_string_append_printf(
            out,
            "<text transform=\"translate(%.2f %.2f) rotate(%.1f)\" y=\"%.2f\" font-size=\"%.2f\" "
            "textLength=\"%.2f\" lengthAdjust=\"spacingAndGlyphs\">%s</text>\n",
            at.x, at.y, atan2(along.y, along.x) * 180 / G_PI, box->size, box->size / box->lines,
            hypot(along.x, along.y), text);
    }
    g_string_append(out, "</g>\n");
}

/* cairo numbers its surfaces through the whole process, and writes the number as an id that nothing uses. */
static void drop_surface_id(GString *svg)
{
    const char *id = strstr(svg->str, " id=\"surface");
    if (id)
        g_string_erase(svg, id - svg->str, (gssize)strcspn(id, ">"));
}

static gboolean write_svg(const RlsPicture *picture, GString *out, GError **error)
{
    RlsPoint page = rls_picture_get_page(picture);
    cairo_surface_t *surface = cairo_svg_surface_create_for_stream(append, out, page.x, page.y);
    cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PT);
    if (!paint_and_finish(surface, paint_picture, (gpointer)picture, error))
        return FALSE;
    drop_surface_id(out);
    g_string_truncate(out, (gsize)(g_strrstr(out->str, "</svg>") - out->str));
    append_text_layer(picture, out);
    g_string_append(out, "</svg>\n");
    return TRUE;
}

GBytes *rls_picture_encode(const RlsPicture *self, RlsImageFormat format, double dpi, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    gboolean written = format == RLS_IMAGE_PNG   ? rls_png_write(self, dpi, out, error)
                       : format == RLS_IMAGE_PDF ? write_pdf(self, out, error)
                                                 : write_svg(self, out, error);
    return written ? g_string_free_to_bytes(g_steal_pointer(&out)) : NULL;
}
