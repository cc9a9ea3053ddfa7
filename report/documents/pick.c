#include "report/documents/pick.h"

#include <math.h>

static int compare_falling(double a, double b)
{
    a = fmax(a, -INFINITY);
    b = fmax(b, -INFINITY);
    return (a < b) - (a > b);
}

static int compare_priorities(gconstpointer a, gconstpointer b)
{
    const RlsPriority *x = *(const RlsPriority *const *)a, *y = *(const RlsPriority *const *)b;
    int order = compare_falling(x->first, y->first);
    return order ? order : compare_falling(x->second, y->second);
}

gboolean *rls_pick_highest(const RlsPriority *priorities, guint count, guint limit)
{
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(count);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(order, (gpointer)&priorities[i]);
    g_ptr_array_sort(order, compare_priorities);
    gboolean *picked = g_new0(gboolean, count + 1);
    for (guint i = 0; i < MIN(count, limit); i++)
        picked[(const RlsPriority *)order->pdata[i] - priorities] = TRUE;
    return picked;
}
