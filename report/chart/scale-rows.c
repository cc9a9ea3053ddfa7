#include "report/chart/scale.h"

#include <math.h>

static void include(RlsScale *self, const RlsDatum *datum)
{
    self->slots = fmax(self->slots, datum->number + 1);
    self->bars = (guint)self->slots;
}

static RlsAxisSpan locate(const RlsScale *self, const RlsDatum *datum)
{
    double pitch = self->length / self->slots;
    return (RlsAxisSpan){datum->number * pitch, (datum->number + 1) * pitch};
}

static void list_ticks(G_GNUC_UNUSED const RlsScale *self, G_GNUC_UNUSED guint level,
                       G_GNUC_UNUSED GArray *ticks)
{
}

RlsScale *rls_scale_new_rows(void)
{
    static const RlsScaleClass class = {sizeof(RlsScale), include, locate, list_ticks};
    return g_memdup2(&(RlsScale){&class, .slots = 1}, sizeof(RlsScale));
}
