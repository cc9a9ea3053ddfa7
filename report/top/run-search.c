#include "report/top/run-search.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"
#include "common/live-file.h"
#include "common/message.h"
#include "report/top/watched-run.h"

#define DEFAULT_PARENT "rls-out"
#define NAMED_DEPTH 3
#define UNNAMED_DEPTH 2
/* The current folder may hold a data set. */
#define NAMED_ENTRIES 200000
#define UNNAMED_ENTRIES 5000
#define MOST_LISTED 8

typedef struct {
    GPtrArray *running; /* paths */
    GHashTable *seen;   /* the real paths of those */
    char *latest;       /* of the others */
    gint64 latest_ns;
} Found;

static gboolean has_entry(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return access(path, F_OK) == 0;
}

static void add_run(Found *self, const char *folder)
{
    g_autoptr(RlsWatchedRun) run = has_entry(folder, RLS_LIVE_FOLDER) ? rls_watched_run_new(folder) : NULL;
    struct stat info;
    if (run && rls_watched_run_is_running(run)) {
        char *real = realpath(folder, NULL);
        if (real && g_hash_table_add(self->seen, real))
            g_ptr_array_add(self->running, g_strdup(folder));
    } else if (stat(folder, &info) == 0) {
        gint64 ns = MIN(info.st_mtim.tv_sec, G_MAXUINT32) * RLS_NS_PER_SECOND + info.st_mtim.tv_nsec;
        if (self->latest && ns <= self->latest_ns)
            return;
        g_free(self->latest);
        self->latest = g_strdup(folder);
        self->latest_ns = ns;
    }
}

static gboolean is_run(const char *folder)
{
    g_autofree char *real = g_canonicalize_filename(folder, NULL), *name = g_path_get_basename(real);
    return has_entry(folder, RLS_LIVE_FOLDER) ||
           (g_str_has_prefix(name, "config_") && has_entry(folder, "run.json"));
}

static void list_folders(const char *folder, GPtrArray *folders, guint *entries)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && *entries && (entry = readdir(listing)); --*entries) {
        gboolean may_be_folder =
            entry->d_type == DT_DIR || entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
        if (may_be_folder && entry->d_name[0] != '.')
            g_ptr_array_add(folders, g_str_equal(folder, ".")
                                         ? g_strdup(entry->d_name)
                                         : g_build_filename(folder, entry->d_name, NULL));
    }
    if (listing)
        closedir(listing);
}

/* A level at a time, so that a large folder hides only what is as deep as its content. */
static void walk(Found *self, const char *root, guint depth, guint entries)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(root));
    for (guint level = 0, next = 0; level <= depth; level++) {
        for (guint end = folders->len; next < end; next++) {
            if (is_run(folders->pdata[next]))
                add_run(self, folders->pdata[next]);
            else if (level < depth)
                list_folders(folders->pdata[next], folders, &entries);
        }
    }
}

/* Each runs as "rls-collector --serve DIR". */
static void ask_collectors(Found *self)
{
    static const char words[] = "rls-collector\0--serve";
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        g_autofree char *path = g_strconcat("/proc/", name, "/cmdline", NULL), *command = NULL;
        struct stat info;
        gsize size;
        if (g_ascii_isdigit(*name) && stat(path, &info) == 0 && info.st_uid == getuid() &&
            g_file_get_contents(path, &command, &size, NULL) && size > sizeof words &&
            memcmp(command, words, sizeof words) == 0 && is_run(command + sizeof words))
            add_run(self, rls_shorten_path(command + sizeof words));
    }
}

static void refuse_several(GPtrArray *running, GError **error)
{
    g_ptr_array_sort(running, rls_compare_natural_items);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(running->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)running->pdata[i]);
    g_set_error(error, RLS_ERROR, RLS_ERROR_USAGE, "%u jobs are running; name one of %s%s", running->len,
                list->str, running->len > MOST_LISTED ? " and others" : "");
}

static void refuse_none(const char *folder, GError **error)
{
    if (!folder)
        g_set_error(error, RLS_ERROR, RLS_ERROR_EMPTY,
                    "no job is being recorded here or on this host; name the output folder of its rls-prof");
    else
        g_set_error(error, RLS_ERROR, RLS_ERROR_EMPTY, "%s: %s", folder,
                    g_file_test(folder, G_FILE_TEST_IS_DIR)   ? "holds no run of rls"
                    : g_file_test(folder, G_FILE_TEST_EXISTS) ? "is not a folder"
                                                              : "there is no such folder");
}

char *rls_run_search(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    Found found = {running, seen};
    walk(&found, folder ? folder : DEFAULT_PARENT, NAMED_DEPTH, NAMED_ENTRIES);
    if (!folder)
        walk(&found, ".", UNNAMED_DEPTH, UNNAMED_ENTRIES);
    if (!folder && !running->len)
        ask_collectors(&found);
    g_autofree char *latest = found.latest;
    if (running->len > 1) {
        refuse_several(running, error);
        return NULL;
    }
    if (running->len || latest)
        return g_strdup(running->len ? running->pdata[0] : latest);
    if (folder && has_entry(folder, "process")) /* of rlscope.record() */
        return g_strdup(folder);
    refuse_none(folder, error);
    return NULL;
}
