/* RL-Scope's machine_util.trace_<N>.proto. */
#include <string.h>

#include "plot_index/model/times.h"
#include "plot_index/readers/rlscope/rlscope-private.h"
#include "plot_index/readers/wire.h"

static void read_sample(RlsWire sample, const char *device, RlsPart *part, RlsSummary *summary)
{
    gint64 time_us = 0, memory = 0;
    double share = 0;
    while (rls_wire_next(&sample))
        if (sample.tag == RLS_WIRE_VARINT(1))
            time_us = sample.value;
        else if (sample.tag == RLS_WIRE_FIXED32(2))
            share = rls_wire_get_float(&sample);
        else if (sample.tag == RLS_WIRE_VARINT(3))
            memory = sample.value;
    if (sample.broken)
        return;
    if (time_us <= 0 || time_us > RLS_TIME_LIMIT / 1000 || !(share >= 0 && share <= 100)) {
        rls_summary_add_problem(summary, part->path, NULL, "bad-sample", 1,
                                "a sample's time or utilisation is missing or impossible; dropped");
        return;
    }
    /* A float holds seven digits, and 0.37 is to be 37. */
    double percent = (double)(gint64)(share * 1e6 + 0.5) / 1e4;
    rls_part_add_utilization(part, part->machine, device, time_us * 1000, percent)->memory_bytes =
        memory > 0 ? memory : RLS_UNKNOWN;
}

static void read_device(RlsWire entry, RlsPart *part, RlsSummary *summary)
{
    const char *device = "";
    while (!summary->excess && rls_wire_next(&entry)) {
        if (entry.tag == RLS_WIRE_BYTES(1))
            device = rls_summary_text(summary, rls_wire_get_text(&entry));
        if (entry.tag != RLS_WIRE_BYTES(2))
            continue;
        RLS_PART_ADD(part, RLS_ROWS_ARTIFACTS, RlsArtifact, .device = device, .path = part->path);
        rls_summary_weigh_name(summary, &summary->text_bytes, strlen(device));
        for (RlsWire samples = rls_wire_enter(&entry);
             rls_part_has_room_for_sample(part, summary) && rls_wire_next(&samples);)
            if (samples.tag == RLS_WIRE_BYTES(2))
                read_sample(rls_wire_enter(&samples), device, part, summary);
    }
}

gboolean rls_rlscope_read_utilization(const char *path, RlsSummary *summary, GError **error)
{
    g_autoptr(RlsWireFile) file = rls_wire_file_open(path, error);
    if (!file)
        return FALSE;
    RlsPart *part = rls_summary_add_part(summary, path, "rlscope", RLS_GRADE_TIMELESS, RLS_GROUP_FOLDER);
    for (RlsWire message = rls_wire_file_get_message(file); !summary->excess && rls_wire_next(&message);)
        if (message.tag == RLS_WIRE_BYTES(1))
            part->machine = rls_summary_text(summary, rls_wire_get_text(&message));
        else if (message.tag == RLS_WIRE_BYTES(2))
            read_device(rls_wire_enter(&message), part, summary);
    return rls_wire_file_conclude(file, summary, part->rows[RLS_ROWS_UTILIZATION] != NULL, error);
}
