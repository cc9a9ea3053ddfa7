/* The rows of a chart that share one pair of axes, with scales fitted to them. */
#pragma once

#include "report/chart/chart-private.h"

typedef struct {
    const RlsChart *chart;
    char *heading;
    int place;
    RlsScale *x, *y[RLS_MAX_PANES];
    GPtrArray *rows; /* for each layer, a GArray of its row numbers */
} RlsPanel;

/* At least one RlsPanel; the caller frees the array. */
GPtrArray *rls_chart_split(const RlsChart *chart);

/* The least room for one slot of x that the marks need. */
double rls_panel_measure_marks(const RlsPanel *self, const RlsFrame *frame);
void rls_panel_draw_marks(const RlsPanel *self, guint pane, const RlsFrame *frame);
