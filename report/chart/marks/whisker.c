#include "report/chart/mark.h"

#include <math.h>

#define WIDTH 0.8
#define MAX_CAP 3.0

static void draw(const RlsFrame *frame, const RlsItem *item)
{
    double middle = rls_span_get_middle(item->x), cap = fmin(MAX_CAP, (item->x.to - item->x.from) / 5);
    const RlsAxisSpan lines[][2] = {{{middle, middle}, item->y},
                                    {{middle - cap, middle + cap}, {item->y.from, item->y.from}},
                                    {{middle - cap, middle + cap}, {item->y.to, item->y.to}}};
    /* Removes any text inside the bar that the whisker would cross. */
    RlsAxisSpan reach = {item->y.from - MIN(2, MAX(item->y.from, 0)), item->y.to};
    rls_picture_clear_texts(frame->picture,
                            rls_frame_map_box(frame, (RlsAxisSpan){middle - cap, middle + cap}, reach));
    for (guint i = 0; i < G_N_ELEMENTS(lines); i++)
        rls_picture_add_line(frame->picture, rls_frame_map(frame, lines[i][0].from, lines[i][1].from),
                             rls_frame_map(frame, lines[i][0].to, lines[i][1].to), WIDTH, item->fill.color);
}

const RlsMarkClass rls_mark_whisker = {draw};
