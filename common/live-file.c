#include "common/live-file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC 0x314c5289 /* "\x89RL1" */

/* Little-endian. What follows the message is left over from a longer one. */
typedef struct {
    guint32 magic, size, checksum;
} Head;

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

/* FNV-1a. */
static guint32 sum_up(const guint8 *bytes, gsize size)
{
    guint32 sum = 0x811c9dc5;
    for (gsize i = 0; i < size; i++)
        sum = (sum ^ bytes[i]) * 0x01000193;
    return sum;
}

static gint64 get_stamp_us(const struct stat *info)
{
    return CLAMP(info->st_mtim.tv_sec, 1, G_MAXINT64 / 4 / G_USEC_PER_SEC / 1000) * G_USEC_PER_SEC +
           info->st_mtim.tv_nsec / 1000;
}

static int open_plain(const char *path, int flags, struct stat *info)
{
    int fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0666);
    if (fd < 0 || (fstat(fd, info) == 0 && S_ISREG(info->st_mode)))
        return fd;
    close(fd);
    return -1;
}

int rls_live_file_open(const char *path, int flags)
{
    return open_plain(path, flags, &(struct stat){0});
}

gboolean rls_live_file_write(const char *path, int flags, GBytes *message)
{
    gsize size;
    const guint8 *bytes = g_bytes_get_data(message, &size);
    g_auto(Descriptor) fd = size <= RLS_LIVE_MAX_BYTES ? rls_live_file_open(path, O_WRONLY | flags) : -1;
    if (fd < 0)
        return FALSE;
    Head head = {GUINT32_TO_LE(MAGIC), GUINT32_TO_LE(size), GUINT32_TO_LE(sum_up(bytes, size))};
    g_autoptr(GByteArray) whole = g_byte_array_sized_new(sizeof head + size);
    g_byte_array_append(g_byte_array_append(whole, (const guint8 *)&head, sizeof head), bytes, size);
    return pwrite(fd, whole->data, whole->len, 0) == (gssize)whole->len;
}

GBytes *rls_live_file_read(const char *path, gint64 *stamp_us)
{
    struct stat info;
    g_auto(Descriptor) fd = open_plain(path, O_RDONLY, &info);
    *stamp_us = fd < 0 ? 0 : get_stamp_us(&info);
    Head head;
    if (fd < 0 || pread(fd, &head, sizeof head, 0) != sizeof head || GUINT32_FROM_LE(head.magic) != MAGIC)
        return NULL;
    gssize size = GUINT32_FROM_LE(head.size);
    if (size > RLS_LIVE_MAX_BYTES || size > info.st_size)
        return NULL;
    g_autofree guint8 *bytes = g_malloc(size + 1);
    return pread(fd, bytes, size, sizeof head) == size &&
                   sum_up(bytes, size) == GUINT32_FROM_LE(head.checksum)
               ? g_bytes_new_take(g_steal_pointer(&bytes), size)
               : NULL;
}

gint64 rls_live_file_make_wish(const char *path, RlsLiveWish wish)
{
    struct stat info;
    guint64 number = (guint64)g_random_int() << 32 | g_random_int();
    g_auto(Descriptor) fd = open_plain(path, O_WRONLY, &info);
    /* On NFS, fstat() first sends what was written. */
    return fd >= 0 && info.st_nlink == 1 && (gsize)info.st_size <= RLS_LIVE_WISHES * sizeof number &&
                   pwrite(fd, &number, sizeof number, (off_t)(wish * sizeof number)) == sizeof number &&
                   fstat(fd, &info) == 0
               ? get_stamp_us(&info)
               : 0;
}

gboolean rls_live_file_read_wishes(const char *path, guint64 numbers[RLS_LIVE_WISHES])
{
    g_auto(Descriptor) fd = rls_live_file_open(path, O_RDONLY);
    memset(numbers, 0, RLS_LIVE_WISHES * sizeof *numbers);
    return fd >= 0 && pread(fd, numbers, RLS_LIVE_WISHES * sizeof *numbers, 0) >= 0;
}

char *rls_live_dup_pid_space(void)
{
    g_autofree char *boot = NULL, *namespace = g_file_read_link("/proc/self/ns/pid", NULL);
    return namespace && g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL)
               ? g_strjoin(" ", g_get_host_name(), g_strstrip(boot), namespace, NULL)
               : g_strdup("");
}
