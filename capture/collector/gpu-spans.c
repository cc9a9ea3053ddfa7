#include "capture/collector/gpu-spans.h"

#define STREAM_IDS (G_GUINT64_CONSTANT(1) << 48) /* and up, clear of those of threads */
#define MAX_NS (G_MAXINT64 / 4)

static guint64 identify_lane(const RlsGpuSpan *span)
{
    return (guint64)span->device << 32 | span->lane;
}

static int compare_lanes(gconstpointer a, gconstpointer b)
{
    return (identify_lane(a) > identify_lane(b)) - (identify_lane(a) < identify_lane(b));
}

static void write_lane(const RlsGpuSpan *span, RlsTraceFile *file, gint64 now_ns, GArray *rows)
{
    char device[16] = "";
    Rls__Trace__Track track = RLS__TRACE__TRACK__INIT;
    track.kind = RLS__TRACE__TRACK__KIND__CALLER;
    track.system_id = span->lane;
    track.device = device;
    if (span->device != RLS_GPU_HOST) {
        track.kind = RLS__TRACE__TRACK__KIND__STREAM;
        track.id = STREAM_IDS + identify_lane(span);
        g_snprintf(device, sizeof device, "GPU %u", span->device);
    }
    rls_trace_file_add_late_spans(file, &track, now_ns, rows);
}

void rls_gpu_spans_write(GArray *spans, RlsTraceFile *file, const RlsTraceLabels *labels, gint64 now_ns)
{
    g_array_sort(spans, compare_lanes); /* which is stable */
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(RlsTraceRow));
    for (guint i = 0; i < spans->len; i++) {
        const RlsGpuSpan *span = &g_array_index(spans, RlsGpuSpan, i);
        if (span->start_ns > -RLS_CLOCK_SECOND && span->start_ns <= span->end_ns && span->end_ns < MAX_NS) {
            RlsTraceRow row = {rls_trace_labels_get(labels, span->label, RLS_OTHER_KERNEL),
                               span->start_ns + file->run->epoch_offset_ns, span->end_ns - span->start_ns,
                               span->correlation};
            g_array_append_val(rows, row);
        }
        if (i + 1 == spans->len || compare_lanes(span, span + 1) != 0)
            write_lane(span, file, now_ns, rows);
    }
    g_array_set_size(spans, 0);
}
