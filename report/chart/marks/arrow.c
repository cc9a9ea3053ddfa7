#include "report/chart/mark.h"

#include <math.h>

#define WIDTH 0.8
#define HEAD 4.0

/* Between two bands it runs from the edge of one to the facing edge of the other. */
static void draw(const RlsFrame *frame, const RlsItem *item)
{
    RlsAxisSpan start = item->x_start, end = item->x;
    double from_x = rls_span_get_middle(start);
    double to_x = end.from > start.to ? end.from : end.to < start.from ? end.to : from_x;
    RlsPoint from = rls_frame_map(frame, from_x, item->y.from), to = rls_frame_map(frame, to_x, item->y.to);
    double length = hypot(to.x - from.x, to.y - from.y);
    if (length < HEAD)
        return;
    RlsPoint way = {(to.x - from.x) / length * HEAD, (to.y - from.y) / length * HEAD},
             neck = {to.x - way.x, to.y - way.y};
    const RlsPoint head[] = {
        to, {neck.x - way.y / 2, neck.y + way.x / 2}, {neck.x + way.y / 2, neck.y - way.x / 2}};
    rls_picture_add_dot(frame->picture, from, 1.5 * WIDTH, item->fill);
    rls_picture_add_path(frame->picture, (RlsPoint[]){from, neck}, 2, WIDTH, item->fill);
    rls_picture_add_polygon(frame->picture, head, G_N_ELEMENTS(head), item->fill);
}

const RlsMarkClass rls_mark_arrow = {draw};
