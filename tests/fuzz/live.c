/* The target for what collectors publish, and all that rls-top makes of it. */
#include <fcntl.h>
#include <sys/stat.h>

#include "report/top/overview.h"
#include "report/top/stack-list.h"
#include "tests/fuzz/fuzz.h"

static void draw(RlsSnapshot *snapshot, const GPtrArray *groups, int width, int height)
{
    g_autoptr(RlsScreen) screen = rls_screen_new(width, height, width % 2);
    rls_overview_add(screen, snapshot, groups, height == G_MAXINT ? -1 : (int)groups->len - 1);
    rls_stack_list_add(screen, snapshot, groups);
    for (guint i = 0; i < screen->texts->len; i++) {
        const RlsScreenText *text = &g_array_index(screen->texts, RlsScreenText, i);
        g_assert_true(text->column >= 0 && text->column + rls_screen_measure(text->text) <= width);
        g_assert_true(g_utf8_validate(text->text, -1, NULL));
        for (const char *at = text->text; *at; at = g_utf8_next_char(at))
            g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    }
}

/* Each file is also the message of a host, under a right checksum. */
void fuzz_live(const FuzzInput *input)
{
    g_autofree char *folder = g_build_filename(input->folder, RLS_LIVE_FOLDER, NULL);
    mkdir(folder, 0700);
    for (guint i = 0; i < input->files->len; i++) {
        const FuzzFile *file = input->files->pdata[i];
        g_autofree char *path = g_strdup_printf("%s/host %u" RLS_LIVE_STATE_SUFFIX, folder, i);
        g_autoptr(GBytes) message = g_bytes_new(file->content->str, file->content->len);
        rls_live_file_write(path, O_CREAT, message);
    }
    g_autoptr(RlsWatchedRun) run = rls_watched_run_new(input->folder);
    g_autoptr(RlsSnapshot) snapshot = rls_snapshot_new(run);
    g_autoptr(GPtrArray) groups = rls_process_groups_new(snapshot);
    draw(snapshot, groups, 120, G_MAXINT);
    draw(snapshot, groups, 1 + (int)(input->size % 90), 1 + (int)(input->size % 29));
}
