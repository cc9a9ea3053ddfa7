#include "capture/cluster/shared-dir.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/format.h"
#include "common/message.h"
#include "common/output.h"

json_t *rls_json_new_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

gboolean rls_json_save(const json_t *value, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *object = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    g_autofree char *text = g_strconcat(object, "\n", NULL);
    return rls_output_save(path, text, strlen(text), error);
}

int rls_shared_dir_claim(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return rls_make_folders(folder) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
}

void rls_shared_dir_post(const char *folder, const char *topic, const json_t *message)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = g_strconcat(topic, ".json", NULL);
    if (!rls_json_save(message, folder, name, &error))
        rls_warn("%s", error->message);
}

/* An NFS client remembers that a name was missing until it sees that the folder has changed, and opening the
 * folder makes it look. */
static int open_afresh(const char *folder, const char *name)
{
    int parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (parent < 0)
        return -1;
    int fd = openat(parent, name, O_RDONLY | O_CLOEXEC);
    close(parent);
    return fd;
}

json_t *rls_shared_dir_read(const char *folder, const char *topic)
{
    g_autofree char *name = g_strconcat(topic, ".json", NULL);
    int fd = open_afresh(folder, name);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return NULL;
    json_t *message = json_loadf(file, 0, NULL);
    fclose(file);
    return message;
}

gint64 rls_shared_dir_get_heartbeat(const char *folder, const char *name)
{
    struct stat info;
    int fd = open_afresh(folder, name);
    if (fd < 0)
        return 0;
    gboolean is_live = fstat(fd, &info) == 0 && info.st_size == 0;
    close(fd);
    return is_live ? info.st_mtim.tv_sec * RLS_NS_PER_SECOND + info.st_mtim.tv_nsec : 0;
}

GHashTable *rls_shared_dir_list_numbers(const char *folder, const char *suffix)
{
    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        char *end;
        guint64 number = g_ascii_strtoull(name, &end, 10);
        if (end > name && number <= G_MAXINT && g_str_equal(end, suffix))
            g_hash_table_add(numbers, GINT_TO_POINTER(number));
    }
    return numbers;
}
