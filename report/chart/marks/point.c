#include "report/chart/mark.h"

#define TICK_WIDTH 1.6
#define RADIUS 3.2

static void draw_tick(const RlsFrame *frame, const RlsItem *item)
{
    RlsAxisSpan y = {item->y.to - TICK_WIDTH / 2, item->y.to + TICK_WIDTH / 2};
    rls_picture_add_box(frame->picture, rls_frame_map_box(frame, item->x, y), item->fill);
}

static void draw_dot(const RlsFrame *frame, const RlsItem *item)
{
    rls_picture_add_dot(frame->picture, rls_frame_map(frame, rls_span_get_middle(item->x), item->y.to),
                        RADIUS, item->fill);
}

const RlsMarkClass rls_mark_tick = {draw_tick};
const RlsMarkClass rls_mark_dot = {draw_dot};
