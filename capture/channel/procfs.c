#include "capture/channel/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/channel/launchers.h"

size_t rls_read_text(const char *path, char *text, size_t room)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
    if (fd >= 0)
        close(fd);
    size = size < 0 ? 0 : size;
    text[size] = '\0';
    return size;
}

size_t rls_procfs_read(pid_t pid, const char *file, char *text, size_t room)
{
    char path[96];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return rls_read_text(path, text, room);
}

bool rls_procfs_identify(pid_t pid, RlsProcessId *id, pid_t *parent)
{
    char text[1024];
    rls_procfs_read(pid, "stat", text, sizeof text);
    const char *fields = strrchr(text, ')');
    pid_t unwanted;
    *id = (RlsProcessId){pid};
    return fields &&
           sscanf(fields,
                  ") %*c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64,
                  parent ? parent : &unwanted, &id->start_ticks) == 2;
}

char rls_procfs_read_state(pid_t pid)
{
    char text[128];
    rls_procfs_read(pid, "stat", text, sizeof text);
    const char *fields = strrchr(text, ')');
    return fields && strlen(fields) > 2 ? fields[2] : 'X';
}

bool rls_procfs_is_running(RlsProcessId id)
{
    RlsProcessId now;
    return rls_procfs_identify((pid_t)id.pid, &now, NULL) && now.start_ticks == id.start_ticks;
}

RlsProgramId rls_procfs_identify_program(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    struct stat info;
    return stat(path, &info) == 0 ? (RlsProgramId){info.st_dev, info.st_ino} : (RlsProgramId){0};
}

bool rls_procfs_command_contains(pid_t pid, const char *part)
{
    char command[1024];
    size_t size = rls_procfs_read(pid, "cmdline", command, sizeof command);
    return memmem(command, size, part, strlen(part)) != NULL;
}

/* Python running torchrun or its like, whose children are the ranks. */
static bool is_launcher(pid_t pid)
{
    char command[1024];
    const char *end = command + rls_procfs_read(pid, "cmdline", command, sizeof command), *word = command;
    do
        word += strlen(word) + 1;
    while (word < end && *word == '-');
    if (word >= end)
        return false;
    const char *name = strrchr(word, '/') ? strrchr(word, '/') + 1 : word;
    return rls_is_torchrun(word) || strcmp(name, "accelerate") == 0 || strcmp(name, "deepspeed") == 0 ||
           strcmp(name, "accelerate.commands.launch") == 0 || strcmp(name, "deepspeed.launcher.launch") == 0;
}

bool rls_procfs_is_helper(pid_t pid)
{
    return rls_procfs_command_contains(pid, "from multiprocessing.resource_tracker import") ||
           rls_procfs_command_contains(pid, "from multiprocessing.forkserver import") || is_launcher(pid);
}
