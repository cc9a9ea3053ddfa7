#include "report/figures/gallery.h"

#include "common/message.h"
#include "report/chart/layout.h"
#include "report/figures/figure.h"

typedef struct {
    RlsGalleryItem item;
    RlsChart *chart;
} Entry;

struct RlsGallery {
    RlsTheme *theme;
    RlsTypesetter *typesetter;
    GArray *entries;
};

static void clear_entry(gpointer data)
{
    Entry *entry = data;
    g_clear_pointer(&entry->chart, rls_chart_free);
}

static gboolean add_figure(RlsGallery *self, const RlsFigure *figure, RlsDataset *dataset, GError **error)
{
    const RlsFigureOptions options = {
        .hatch_category = self->theme->monochrome, .quiet = TRUE, .in_report = TRUE};
    g_autoptr(GError) cause = NULL;
    g_autoptr(RlsTable) table = rls_figure_new_table(figure, dataset, &options, &cause);
    g_autoptr(RlsChart) chart = table ? rls_figure_new_chart(figure, table, &options, &cause) : NULL;
    if (chart) {
        Entry entry = {{figure->name, rls_chart_get_title(chart), rls_chart_get_subtitle(chart)}};
        entry.chart = g_steal_pointer(&chart);
        g_array_append_val(self->entries, entry);
        return TRUE;
    }
    if (g_error_matches(cause, RLS_ERROR, RLS_ERROR_EMPTY))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

RlsGallery *rls_gallery_new(RlsDataset *dataset, const char *theme, GError **error)
{
    g_autoptr(RlsGallery) self = g_new0(RlsGallery, 1);
    self->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_set_clear_func(self->entries, clear_entry);
    self->theme = rls_theme_load(theme, error);
    self->typesetter = self->theme ? rls_typesetter_new(self->theme->font, error) : NULL;
    if (!self->typesetter)
        return NULL;
    for (const RlsFigure *const *figure = rls_figure_list(); *figure; figure++)
        if (!add_figure(self, *figure, dataset, error))
            return NULL;
    return g_steal_pointer(&self);
}

void rls_gallery_free(RlsGallery *self)
{
    g_array_unref(self->entries);
    g_clear_pointer(&self->typesetter, rls_typesetter_free);
    g_clear_pointer(&self->theme, rls_theme_free);
    g_free(self);
}

guint rls_gallery_count(const RlsGallery *self)
{
    return self->entries->len;
}

const RlsGalleryItem *rls_gallery_get(const RlsGallery *self, guint index)
{
    return &g_array_index(self->entries, Entry, index).item;
}

static RlsPicture *lay_out(RlsGallery *self, guint index, RlsChartLayout layout)
{
    layout.title = "";
    return rls_layout_chart(g_array_index(self->entries, Entry, index).chart, &layout, self->theme,
                            self->typesetter);
}

gboolean rls_gallery_append_svg(RlsGallery *self, guint index, GString *out, G_GNUC_UNUSED GError **error)
{
    g_autoptr(RlsPicture) picture = lay_out(self, index, (RlsChartLayout){.tips = TRUE});
    const RlsGalleryItem *item = rls_gallery_get(self, index);
    g_autofree char *prefix = g_strconcat("rls-", item->name, NULL);
    rls_picture_append_svg(picture, prefix, item->title, out);
    return TRUE;
}

RlsPicture *rls_gallery_draw(RlsGallery *self, guint index, double width, double max_height,
                             G_GNUC_UNUSED GError **error)
{
    g_autoptr(RlsPicture) picture = lay_out(self, index, (RlsChartLayout){width});
    if (picture && max_height > 0 && rls_picture_get_page(picture).y > max_height)
        return lay_out(self, index, (RlsChartLayout){width, max_height});
    return g_steal_pointer(&picture);
}
