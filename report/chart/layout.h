/* Lays a chart out from its measured text, so that nothing is clipped and nothing overlaps. */
#pragma once

#include "report/chart/chart.h"

typedef enum {
    RLS_BARS_AUTO, /* standing while their names fit below them, else lying */
    RLS_BARS_VERTICAL,
    RLS_BARS_HORIZONTAL,
} RlsBars;

/* All zero lets the content decide. */
typedef struct {
    /* Of the page, in points. Content that cannot be arranged within them is scaled down. */
    double width, height;
    RlsBars bars;
    double rotation;   /* of the names below standing bars, in degrees anticlockwise, from -90 to 90 */
    const char *title; /* replaces the chart's; "" removes the title and the subtitle */
    gboolean no_legend;
    gboolean tips; /* marks carry their values, for a web page */
} RlsChartLayout;

/* The caller frees the picture. */
RlsPicture *rls_layout_chart(const RlsChart *chart, const RlsChartLayout *layout, const RlsTheme *theme,
                             RlsTypesetter *typesetter);
/* The legend alone, on a page just large enough. The chart must have one. */
RlsPicture *rls_layout_legend(const RlsChart *chart, const RlsTheme *theme, RlsTypesetter *typesetter);
