/* The marks that lie along an axis of time, whatever the values. */
#include "report/chart/mark.h"

#include <math.h>

#define FLAG_SIZE 6.0
#define FLAG_GAP 1.0
#define SHADE_FADE 0.86

static void draw_flag(const RlsFrame *frame, const RlsItem *item)
{
    /* In a legend it lies in the middle of its swatch. */
    RlsPoint tip = frame->flipped ? (RlsPoint){rls_span_get_middle(item->y),
                                               rls_span_get_middle(item->x) + FLAG_SIZE / 2}
                                  : (RlsPoint){(item->x_start.from + item->x.to) / 2, -FLAG_GAP};
    RlsFill fill = {frame->theme->monochrome ? frame->theme->ink : item->fill.color, .fade = item->fill.fade};
    const RlsPoint corners[] = {
        tip, {tip.x - FLAG_SIZE / 2, tip.y - FLAG_SIZE}, {tip.x + FLAG_SIZE / 2, tip.y - FLAG_SIZE}};
    rls_picture_add_polygon(frame->picture, corners, G_N_ELEMENTS(corners), fill);
}

static RlsBox map_whole_height(const RlsFrame *frame, const RlsItem *item)
{
    return rls_frame_map_box(frame, (RlsAxisSpan){item->x_start.from, item->x.to},
                             (RlsAxisSpan){0, frame->y->length});
}

static void draw_shade(const RlsFrame *frame, const RlsItem *item)
{
    RlsColor color = frame->theme->monochrome ? frame->theme->ink : item->fill.color;
    rls_picture_add_box(frame->picture, map_whole_height(frame, item), (RlsFill){color, .fade = SHADE_FADE});
}

static void draw_region(const RlsFrame *frame, const RlsItem *item)
{
    if (frame->tips && *item->text)
        rls_picture_add_region(frame->picture, map_whole_height(frame, item), item->text);
}

const RlsMarkClass rls_mark_flag = {draw_flag};
const RlsMarkClass rls_mark_shade = {draw_shade};
const RlsMarkClass rls_mark_region = {draw_region};
