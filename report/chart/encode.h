/* A picture as the bytes of a file. The same picture and fonts always give the same bytes. */
#pragma once

#include "report/chart/picture.h"

#define RLS_POINTS_PER_INCH 72.0

typedef enum {
    RLS_IMAGE_PNG,
    RLS_IMAGE_PDF,
    RLS_IMAGE_SVG,
} RlsImageFormat;

/* For each format, without the dot. NULL-terminated. */
extern const char *const rls_image_suffixes[];

/* By the suffix of path, in any case. Any other suffix is an RLS_ERROR_USAGE. */
gboolean rls_image_format_from_path(const char *path, RlsImageFormat *format, GError **error);
/* dpi counts for PNG alone. */
GBytes *rls_picture_encode(const RlsPicture *self, RlsImageFormat format, double dpi, GError **error);

typedef void (*RlsPaintFunc)(gpointer data, cairo_t *cr);
/* Appends a PDF of what paint draws, on pages of that size in points. */
gboolean rls_pdf_write(RlsPoint page, RlsPaintFunc paint, gpointer data, GString *out, GError **error);
