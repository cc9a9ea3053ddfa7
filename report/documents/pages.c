#include "report/documents/pages.h"

#include <cairo-pdf.h>
#include <math.h>

#include "common/output.h"
#include "report/chart/encode.h"
#include "report/documents/screen.h"

#define PAPER_WIDTH (RLS_PAGE_ROOM + 2 * RLS_PAGE_MARGIN)
#define PAPER_HEIGHT 842.0
#define BOTTOM (RLS_PAGE_MARGIN + RLS_PAGE_HEIGHT)
#define COLUMN_GAP 12
#define LEAST_NAME_WIDTH 95
#define MOST_CHARACTERS 900 /* of a paragraph */

static const struct {
    RlsStyle style;
    float zoom;
    gboolean muted;
} tones[] = {
    [RLS_TONE_TITLE] = {RLS_STYLE_TITLE, 1.75},          [RLS_TONE_SECTION] = {RLS_STYLE_TITLE, 1.1},
    [RLS_TONE_STRONG] = {RLS_STYLE_HEADING, 1.08},       [RLS_TONE_BODY] = {RLS_STYLE_LABEL, 1.08},
    [RLS_TONE_NOTE] = {RLS_STYLE_LABEL, 0.95, TRUE},     [RLS_TONE_CELL] = {RLS_STYLE_LABEL, 0.92},
    [RLS_TONE_COLUMN] = {RLS_STYLE_HEADING, 0.88, TRUE},
};

/* A figure or a bookmark. */
typedef struct {
    guint page;
    double top;
    RlsPicture *figure;
    char *title;
} Pin;

struct RlsPages {
    RlsTheme *theme;
    RlsTypesetter *typesetter;
    GPtrArray *pages;
    RlsPicture *page; /* the one being drawn on */
    GArray *pins;
    double y;
};

static void pin_clear(gpointer data)
{
    Pin *pin = data;
    g_clear_pointer(&pin->figure, rls_picture_free);
    g_free(pin->title);
}

static void turn_page(RlsPages *self)
{
    self->page = rls_picture_new();
    g_ptr_array_add(self->pages, self->page);
    rls_picture_add_box(self->page, (RlsBox){0, 0, PAPER_WIDTH, PAPER_HEIGHT}, (RlsFill){self->theme->paper});
    self->y = RLS_PAGE_MARGIN;
}

RlsPages *rls_pages_new(GError **error)
{
    g_autoptr(RlsPages) self = g_new0(RlsPages, 1);
    self->pages = g_ptr_array_new_with_free_func((GDestroyNotify)rls_picture_free);
    self->pins = g_array_new(FALSE, FALSE, sizeof(Pin));
    g_array_set_clear_func(self->pins, pin_clear);
    self->theme = rls_theme_load(NULL, error);
    self->typesetter = self->theme ? rls_typesetter_new(self->theme->font, error) : NULL;
    if (!self->typesetter)
        return NULL;
    turn_page(self);
    return g_steal_pointer(&self);
}

void rls_pages_free(RlsPages *self)
{
    g_ptr_array_unref(self->pages);
    g_array_unref(self->pins);
    g_clear_pointer(&self->typesetter, rls_typesetter_free);
    g_clear_pointer(&self->theme, rls_theme_free);
    g_free(self);
}

double rls_pages_get_room(const RlsPages *self)
{
    return BOTTOM - self->y;
}

void rls_pages_need(RlsPages *self, double height)
{
    if (self->y > RLS_PAGE_MARGIN && self->y + height > BOTTOM)
        turn_page(self);
}

double rls_pages_take(RlsPages *self, double height)
{
    rls_pages_need(self, height);
    self->y += height;
    return self->y - height;
}

void rls_pages_skip(RlsPages *self, double height)
{
    self->y += self->y > RLS_PAGE_MARGIN ? height : 0;
}

/* width is 0 for one line. */
static RlsText set(RlsPages *self, RlsTone tone, const char *words, double width)
{
    double zoom = tones[tone].zoom;
    RlsText text = width > 0
                       ? *rls_typesetter_wrap(self->typesetter, words, tones[tone].style, width / zoom, TRUE)
                       : *rls_typesetter_set(self->typesetter, words, tones[tone].style);
    text.scale *= zoom;
    text.left *= zoom;
    text.top *= zoom;
    text.width *= zoom;
    text.height *= zoom;
    return text;
}

static void put(RlsPages *self, RlsTone tone, const RlsText *text, RlsPoint at, RlsPoint anchor)
{
    rls_picture_add_text(self->page, text, (RlsPlacement){{RLS_PAGE_MARGIN + at.x, at.y}, anchor},
                         tones[tone].muted ? self->theme->muted : self->theme->ink);
}

/* On one line. No character is narrower than a point, which spares the shaping of very long names. */
static RlsText set_within(RlsPages *self, RlsTone tone, const char *words, double width)
{
    for (int cells = MIN(rls_screen_measure(words), (int)width);;) {
        g_autofree char *shorter = rls_screen_shorten(words, cells);
        RlsText text = set(self, tone, shorter, 0);
        if (text.width <= width || cells <= 1)
            return text;
        cells = CLAMP((int)(cells * width / text.width) + 1, 1, cells - 1);
    }
}

void rls_pages_put_text(RlsPages *self, RlsTone tone, const char *text, RlsBox box, gboolean right)
{
    if (!*text)
        return;
    RlsText line = set_within(self, tone, text, box.right - box.left);
    put(self, tone, &line, (RlsPoint){right ? box.right : box.left, (box.top + box.bottom) / 2},
        (RlsPoint){right, 0.5});
}

void rls_pages_put_box(RlsPages *self, RlsBox box, RlsFill fill)
{
    box.left += RLS_PAGE_MARGIN;
    box.right += RLS_PAGE_MARGIN;
    rls_picture_add_box(self->page, box, fill);
}

void rls_pages_put_rule(RlsPages *self, double left, double right, double y, gboolean strong)
{
    rls_pages_put_box(self, (RlsBox){left, y - 0.25, right, y + 0.25},
                      (RlsFill){strong ? self->theme->axis : self->theme->grid});
}

void rls_pages_add_paragraph(RlsPages *self, RlsTone tone, double indent, const char *bullet,
                             const char *text)
{
    g_autofree char *bounded = rls_screen_shorten(text, (int)(MOST_CHARACTERS / pow(tones[tone].zoom, 4)));
    RlsText lines = set(self, tone, bounded, RLS_PAGE_ROOM - indent);
    double top = rls_pages_take(self, lines.height + 3);
    put(self, tone, &lines, (RlsPoint){indent, top}, (RlsPoint){0});
    if (bullet) {
        RlsText mark = set(self, tone, bullet, 0);
        put(self, RLS_TONE_NOTE, &mark, (RlsPoint){indent - 5, top}, (RlsPoint){1, 0});
    }
}

void rls_pages_add_section(RlsPages *self, const char *title, double following)
{
    rls_pages_skip(self, 18);
    rls_pages_need(self, 26 + following);
    g_array_append_vals(self->pins, &(Pin){self->pages->len - 1, self->y, .title = g_strdup(title)}, 1);
    rls_pages_add_paragraph(self, RLS_TONE_SECTION, 0, NULL, title);
    rls_pages_skip(self, 4);
}

static void add_row(RlsPages *self, const RlsGrid *grid, const int *widths, double gap, int row)
{
    double top = rls_pages_take(self, RLS_PAGE_ROW), left = 0;
    for (guint column = 0; column < grid->headings->len; column++) {
        const RlsHeading *heading = rls_grid_get_heading(grid, column);
        if (widths[column] == 0)
            continue;
        rls_pages_put_text(self, row < 0 ? RLS_TONE_COLUMN : RLS_TONE_CELL,
                           row < 0 ? heading->title : rls_grid_get(grid, row, column),
                           (RlsBox){left, top, left + widths[column], top + RLS_PAGE_ROW}, heading->numeric);
        left += widths[column] + gap;
    }
    rls_pages_put_rule(self, 0, left - gap, top + RLS_PAGE_ROW, row < 0);
}

void rls_pages_add_grid(RlsPages *self, const RlsGrid *grid)
{
    guint columns = grid->headings->len, shown = 0;
    g_autofree int *widths = g_new(int, columns);
    for (guint column = 0; column < columns; column++) {
        double width = set(self, RLS_TONE_COLUMN, rls_grid_get_heading(grid, column)->title, 0).width;
        for (guint row = 0; row < rls_grid_count_rows(grid); row++)
            width = fmax(
                width, set_within(self, RLS_TONE_CELL, rls_grid_get(grid, row, column), RLS_PAGE_ROOM).width);
        widths[column] = (int)ceil(width);
    }
    rls_grid_fit(grid, widths, (int)RLS_PAGE_ROOM, COLUMN_GAP, LEAST_NAME_WIDTH);
    double spare = RLS_PAGE_ROOM;
    for (guint column = 0; column < columns; column++) {
        spare -= widths[column];
        shown += widths[column] > 0;
    }
    double gap = spare / MAX(shown - 1, 1);
    for (guint row = 0; row < rls_grid_count_rows(grid); row++) {
        if (row == 0 || self->y + RLS_PAGE_ROW > BOTTOM) {
            rls_pages_need(self, 2 * RLS_PAGE_ROW);
            add_row(self, grid, widths, gap, -1);
        }
        add_row(self, grid, widths, gap, (int)row);
    }
    rls_pages_skip(self, 6);
}

void rls_pages_add_figure(RlsPages *self, RlsPicture *figure)
{
    double top = rls_pages_take(self, rls_picture_get_page(figure).y);
    g_array_append_vals(self->pins, &(Pin){self->pages->len - 1, top, figure}, 1);
}

static void paint_page(RlsPages *self, guint index, const char *title, cairo_t *cr)
{
    self->page = self->pages->pdata[index];
    g_autofree char *number = g_strdup_printf("Page %u of %u", index + 1, self->pages->len);
    double top = BOTTOM + 24, bottom = top + RLS_PAGE_ROW;
    rls_pages_put_text(self, RLS_TONE_NOTE, title, (RlsBox){0, top, RLS_PAGE_ROOM - 100, bottom}, FALSE);
    rls_pages_put_text(self, RLS_TONE_NOTE, number, (RlsBox){0, top, RLS_PAGE_ROOM, bottom}, TRUE);
    rls_picture_set_page(self->page, (RlsPoint){PAPER_WIDTH, PAPER_HEIGHT}, 1, self->theme->paper);
    rls_picture_paint(self->page, cr);
    for (guint i = 0; i < self->pins->len; i++) {
        const Pin *pin = &g_array_index(self->pins, Pin, i);
        if (pin->page != index || !pin->figure)
            continue;
        RlsPoint size = rls_picture_get_page(pin->figure);
        cairo_save(cr);
        cairo_translate(cr, (PAPER_WIDTH - size.x) / 2, pin->top);
        cairo_rectangle(cr, 0, 0, size.x, size.y);
        cairo_clip(cr);
        rls_picture_paint(pin->figure, cr);
        cairo_restore(cr);
    }
    cairo_show_page(cr);
}

typedef struct {
    RlsPages *pages;
    const char *title;
} Document;

static void paint_document(gpointer data, cairo_t *cr)
{
    const Document *document = data;
    RlsPages *self = document->pages;
    cairo_surface_t *surface = cairo_get_target(cr);
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_TITLE, document->title);
    for (guint i = 0; i < self->pages->len; i++)
        paint_page(self, i, document->title, cr);
    for (guint i = 0; i < self->pins->len; i++) {
        const Pin *pin = &g_array_index(self->pins, Pin, i);
        g_autofree char *place = g_strdup_printf("page=%u pos=[0 %d]", pin->page + 1, (int)pin->top - 10);
        if (pin->title)
            cairo_pdf_surface_add_outline(surface, CAIRO_PDF_OUTLINE_ROOT, pin->title, place, 0);
    }
}

gboolean rls_pages_save(RlsPages *self, const char *title, const char *path, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (rls_pdf_write((RlsPoint){PAPER_WIDTH, PAPER_HEIGHT}, paint_document, &(Document){self, title}, out,
                      error))
        return rls_output_save(path, out->str, out->len, error);
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}
