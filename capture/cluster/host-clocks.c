#include "capture/cluster/host-clocks.h"

#include <errno.h>
#include <unistd.h>

#include "capture/channel/environment.h"
#include "capture/cluster/clock-skew.h"
#include "common/format.h"

#define REFERENCE "reference"
#define CLOCK "clock"
#define PATIENCE_US (10 * G_USEC_PER_SEC)
#define POLL_US 5000

static char *dup_host_folder(const char *folder)
{
    return g_build_filename(folder, RLS_HOSTS_FOLDER, g_get_host_name(), NULL);
}

static void post_clock(const char *own, gint64 shift_ns, json_t *error_ns)
{
    g_autoptr(json_t) clock = json_pack("{s:o, s:I, s:o?}", "machine", rls_json_new_text(g_get_host_name()),
                                        "shift_ns", (json_int_t)shift_ns, "error_ns", error_ns);
    rls_shared_dir_post(own, CLOCK, clock);
}

void rls_host_clocks_set_reference(const char *folder)
{
    g_autofree char *hosts = g_build_filename(folder, RLS_HOSTS_FOLDER, NULL);
    g_autofree char *own = dup_host_folder(folder);
    int probe = rls_shared_dir_claim(own, CLOCK);
    if (probe < 0)
        return;
    RlsClockSkew skew;
    if (rls_clock_skew_measure(probe, &skew)) {
        g_autoptr(json_t) bounds =
            json_pack("{s:I, s:I}", "low_ns", (json_int_t)skew.low_ns, "high_ns", (json_int_t)skew.high_ns);
        rls_shared_dir_post(hosts, REFERENCE, bounds);
    }
    close(probe);
    post_clock(own, 0, json_integer(0));
}

static void measure(const char *folder, const char *own, int probe)
{
    g_autofree char *hosts = g_build_filename(folder, RLS_HOSTS_FOLDER, NULL);
    g_autoptr(json_t) reference = rls_shared_dir_read(hosts, REFERENCE);
    json_int_t low_ns, high_ns;
    RlsClockSkew ours;
    if (json_unpack(reference, "{s:I, s:I}", "low_ns", &low_ns, "high_ns", &high_ns) != 0 ||
        !rls_clock_skew_measure(probe, &ours)) {
        post_clock(own, 0, NULL);
        return;
    }
    gint64 least_ns = ours.low_ns - high_ns, most_ns = ours.high_ns - low_ns;
    /* Clocks that may agree are left alone: NTP keeps them closer than a file's stamp can tell. */
    gint64 shift_ns = least_ns <= 0 && most_ns >= 0 ? 0 : least_ns + (most_ns - least_ns) / 2;
    post_clock(own, shift_ns, json_integer(MAX(most_ns - shift_ns, shift_ns - least_ns)));
}

gint64 rls_host_clocks_align(const char *folder)
{
    g_autofree char *own = dup_host_folder(folder);
    int probe = rls_shared_dir_claim(own, CLOCK);
    gboolean is_taken = probe < 0 && errno == EEXIST;
    if (probe >= 0) {
        measure(folder, own, probe);
        close(probe);
    }
    g_autoptr(json_t) clock = NULL;
    for (gint64 deadline = g_get_monotonic_time() + PATIENCE_US;
         !(clock = rls_shared_dir_read(own, CLOCK)) && is_taken && g_get_monotonic_time() < deadline;)
        g_usleep(POLL_US);
    return json_integer_value(json_object_get(clock, "shift_ns"));
}

json_t *rls_host_clocks_describe(const char *folder)
{
    g_autofree char *hosts = g_build_filename(folder, RLS_HOSTS_FOLDER, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(hosts, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(hosts, name, NULL));
    g_ptr_array_sort(paths, rls_compare_natural_items);
    g_autoptr(json_t) clocks = json_array();
    for (guint i = 0; i < paths->len; i++)
        json_array_append_new(clocks, rls_shared_dir_read(paths->pdata[i], CLOCK));
    return json_array_size(clocks) > 1 ? g_steal_pointer(&clocks) : NULL;
}
