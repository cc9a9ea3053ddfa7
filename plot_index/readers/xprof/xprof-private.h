/* A trace of TensorFlow or JAX. XPlanes, their JSON export and TF1's timelines all hold planes (the host and
 * each device) of lines (threads, streams and views) of events, which classify.c turns into labels and
 * tracks. */
#pragma once

#include "plot_index/analysis/timeline.h"
#include "plot_index/readers/reader.h"

typedef struct RlsXprof RlsXprof;

typedef enum {
    RLS_XPROF_PLAIN,
    RLS_XPROF_INTERNAL, /* the framework's own, whatever its name */
    RLS_XPROF_KERNEL,
    RLS_XPROF_MEMCPY,
    RLS_XPROF_MEMSET,
} RlsXprofHint;

typedef struct {
    guint line, name;
    gint64 start, end;
    /* From its statistics. */
    RlsXprofHint hint;
    guint32 link;
    gint64 step; /* RLS_UNKNOWN for most */
} RlsXprofEvent;

/* Both count from 0. A plane is named "/host:CPU", "/device:GPU:0" and so on. */
guint rls_xprof_add_line(RlsXprof *self, const char *plane, const char *name);
guint rls_xprof_add_name(RlsXprof *self, const char *text);
/* A line's events should come by start, as the profilers write them. FALSE once the timeline has failed. */
gboolean rls_xprof_add(RlsXprof *self, const RlsXprofEvent *given);

/* The statistics that matter. */
typedef enum {
    RLS_XPROF_STAT_OTHER,
    RLS_XPROF_STAT_CORRELATION,
    RLS_XPROF_STAT_STEP_NUMBER,
    RLS_XPROF_STAT_STEP_NAME,
    RLS_XPROF_STAT_KERNEL,
    RLS_XPROF_STAT_MEMCPY,
    RLS_XPROF_STAT_MEMSET,
    RLS_XPROF_STAT_SOURCE,
    RLS_XPROF_STAT_HLO_OP,
    RLS_XPROF_N_STATS
} RlsXprofStat;

extern const char *const rls_xprof_stat_names[RLS_XPROF_N_STATS];
/* The value is text if that is not NULL, else number. */
void rls_xprof_event_set_stat(RlsXprofEvent *event, RlsXprofStat stat, gint64 number, const char *text);

/* The file that is being read. */
typedef struct {
    const char *path;
    RlsSummary *summary;
    const char *format, *host; /* set by the format */
    gint64 base_ns;            /* the epoch time of 0, or 0 */
} RlsXprofFile;

RlsXprof *rls_xprof_new(RlsSummary *summary, const char *path, gsize memory);
void rls_xprof_free(RlsXprof *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RlsXprof, rls_xprof_free)
/* Adds the parts, which are copies of prototype but for their times. */
gboolean rls_xprof_summarise(RlsXprof *self, const RlsPart *prototype, GError **error);

gboolean rls_xplane_recognise(const RlsHead *head);
gboolean rls_xplane_read(RlsXprof *trace, RlsXprofFile *file, GError **error);
gboolean rls_xprof_json_recognise(const RlsHead *head);
gboolean rls_xprof_json_read(RlsXprof *trace, RlsXprofFile *file, GError **error);
