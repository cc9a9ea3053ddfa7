#include "report/chart/mark.h"

static void draw(const RlsFrame *frame, const RlsItem *item)
{
    if (!*item->text)
        return;
    const RlsText *text = rls_typesetter_set(frame->typesetter, item->text, RLS_STYLE_VALUE);
    RlsPlacement place = {
        rls_frame_map(frame, rls_span_get_middle(item->x), item->y.to + (frame->flipped ? 5 : 3.5)),
        frame->flipped ? (RlsPoint){0, 0.5} : (RlsPoint){0.5, 1}};
    rls_picture_add_backing(frame->picture, text, place, frame->theme->paper);
    rls_picture_add_text(frame->picture, text, place, frame->theme->ink);
}

static double measure(const RlsFrame *frame, const char *label)
{
    const RlsText *text = rls_typesetter_set(frame->typesetter, label, RLS_STYLE_VALUE);
    return frame->flipped ? text->height + 1.5 : text->width + 3.5;
}

const RlsMarkClass rls_mark_label = {draw, .measure = measure};
