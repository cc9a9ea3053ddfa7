#include "plot_index/source/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "plot_index/source/s3/listing.h"
#include "plot_index/source/source.h"

typedef struct {
    const RlsWalkHandler *handler;
    GQueue folders;
    GPtrArray *links;
    GHashTable *seen; /* the device and inode of all that was listed */
} Walk;

char *rls_walk_resolve(const char *path, gboolean *is_folder, GError **error)
{
    if (rls_source_is_remote(path))
        return rls_s3_resolve(path, is_folder, error);
    struct stat info;
    if (stat(path, &info) != 0) {
        rls_fail_errno(error, path, "open");
        return NULL;
    }
    if (!S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)) {
        rls_fail(error, "%s: is neither a file nor a folder; save a pipe's content to a file first", path);
        return NULL;
    }
    *is_folder = S_ISDIR(info.st_mode);
    char *resolved = realpath(path, NULL);
    if (!resolved)
        rls_fail_errno(error, path, "open");
    return resolved;
}

static guint hash_identity(gconstpointer identity)
{
    return g_int64_hash(identity);
}

static gboolean same_identity(gconstpointer first, gconstpointer second)
{
    const guint64 *a = first, *b = second;
    return a[0] == b[0] && a[1] == b[1];
}

static char *dup_stamp(const struct stat *info)
{
    return g_strdup_printf("%" G_GINT64_FORMAT ":%" G_GINT64_MODIFIER "x:%" G_GINT64_MODIFIER "x",
                           (gint64)info->st_size, (guint64)info->st_mtim.tv_sec << 30 | info->st_mtim.tv_nsec,
                           (guint64)info->st_ctim.tv_sec << 30 | info->st_ctim.tv_nsec);
}

char *rls_walk_dup_stamp(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? dup_stamp(&info) : NULL;
}

static void visit(Walk *self, const char *path, const struct stat *info, gboolean through_link)
{
    guint64 identity[] = {info->st_ino, info->st_dev};
    gboolean fresh = g_hash_table_add(self->seen, g_memdup2(identity, sizeof identity));
    if (S_ISDIR(info->st_mode) && fresh) {
        g_queue_push_tail(&self->folders, g_strdup(path));
    } else if (S_ISREG(info->st_mode) && (fresh || !through_link)) {
        g_autofree char *stamp = dup_stamp(info);
        self->handler->file(path, stamp, self->handler->data);
    }
}

static void report(const Walk *self, const char *path, const char *action)
{
    g_autoptr(GError) error = NULL;
    if (errno == ENOENT)
        return; /* removed while we were looking */
    rls_fail_errno(&error, path, action);
    self->handler->fault(path, error, self->handler->data);
}

static void list(Walk *self, const char *folder)
{
    DIR *dir = opendir(folder);
    if (!dir) {
        report(self, folder, "list");
        return;
    }
    g_autoptr(GString) path = g_string_new(folder[1] ? folder : "");
    gsize prefix = g_string_append_c(path, '/')->len;
    for (const struct dirent *entry; (errno = 0, entry = readdir(dir));) {
        if (entry->d_name[0] == '.' || g_str_has_suffix(entry->d_name, ".tmp"))
            continue;
        g_string_append(g_string_truncate(path, prefix), entry->d_name);
        struct stat info;
        if (fstatat(dirfd(dir), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            report(self, path->str, "open");
        else if (S_ISLNK(info.st_mode))
            g_ptr_array_add(self->links, g_strdup(path->str));
        else
            visit(self, path->str, &info, FALSE);
    }
    if (errno)
        report(self, folder, "list");
    closedir(dir);
}

static int compare_paths(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}

void rls_walk(const char *root, const RlsWalkHandler *handler)
{
    if (rls_source_is_remote(root)) {
        g_autoptr(GError) error = NULL;
        if (!rls_s3_walk(root, handler->file, handler->data, &error))
            handler->fault(root, error, handler->data);
        return;
    }
    Walk self = {handler, G_QUEUE_INIT, g_ptr_array_new_with_free_func(g_free),
                 g_hash_table_new_full(hash_identity, same_identity, g_free, NULL)};
    g_ptr_array_add(self.links, g_strdup(root));
    /* Links wait for all else, so that "latest" does not take the name of the run it points to. */
    while (self.links->len > 0) {
        g_autoptr(GPtrArray) links = self.links;
        self.links = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_sort(links, compare_paths);
        for (guint i = 0; i < links->len; i++) {
            struct stat info;
            if (stat(links->pdata[i], &info) == 0)
                visit(&self, links->pdata[i], &info, TRUE);
            else if (errno != ELOOP && errno != ENOTDIR) /* those lead to nothing */
                report(&self, links->pdata[i], "open");
            for (char *folder; (folder = g_queue_pop_head(&self.folders)); g_free(folder))
                list(&self, folder);
        }
    }
    g_ptr_array_unref(self.links);
    g_hash_table_unref(self.seen);
}
