#include "process/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int proc_open(pid_t id, const char *name)
{
    CLEANUP(freep) char *path = string_format("/proc/%d/task/%d/%s", id, id, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool proc_read(pid_t id, const char *name, struct text *content)
{
    text_clear(content);
    CLEANUP(closep) int file = proc_open(id, name);
    if (file < 0)
        return false;
    char piece[BUFSIZ];
    ssize_t size;
    while ((size = read(file, piece, sizeof piece)) > 0)
        text_add_bytes(content, piece, size);
    return size == 0;
}

uint64_t proc_status_number(pid_t id, const char *field, int base)
{
    CLEANUP(text_deinit) struct text status = {0};
    CLEANUP(freep) char *label = string_format("\n%s:", field);
    const char *line =
        proc_read(id, "status", &status) ? strstr(text_string(&status), label) : NULL;
    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

void proc_list_threads(pid_t process, id_vector *threads)
{
    CLEANUP(freep) char *path = string_format("/proc/%d/task", process);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            vector_push(threads, strtoul(entry->d_name, NULL, 10));
    closedir(folder);
}

long proc_kernel_setting(const char *name)
{
    CLEANUP(freep) char *path = string_format("/proc/sys/kernel/%s", name);
    CLEANUP(closep) int file = open(path, O_RDONLY | O_CLOEXEC);
    char digits[sizeof "-9223372036854775808\n"] = "";
    return read(file, digits, sizeof digits - 1) > 0 ? strtol(digits, NULL, 10) : 0;
}
