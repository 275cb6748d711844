#include "base/text.h"
#include "runtime/kernel.h"
#include "runtime/switch.h"
#include "runtime/system_calls.h"

#include <errno.h>
#include <sys/param.h>

static const char *program_path;

void identity_set(const char *path)
{
    program_path = string_copy(path);
}

/* Gives what follows the process's name or number. */
static const char *after_own_folder(const char *path)
{
    static const char *const names[] = {"self/", "thread-self/"};
    array_each (name, names)
        if (string_starts_with(path, *name))
            return path + strlen(*name);
    uint64_t number = 0;
    for (; *path >= '0' && *path <= '9'; path++)
        number = number * 10 + (*path - '0');
    return *path == '/' && number == (uint64_t)KERNEL(getpid) ? path + 1 : "";
}

const char *identity_path_for(uint64_t path)
{
    static const char folder[] = "/proc/";
    char copy[sizeof "/proc/thread-self/exe"];
    return path && kernel_copy_string(copy, sizeof copy, path) &&
                   string_starts_with(copy, folder) &&
                   string_equals(after_own_folder(copy + strlen(folder)), "exe")
               ? program_path
               : NULL;
}

long identity_read_link(long number, uint64_t arguments[6], size_t path_index)
{
    const char *own = identity_path_for(arguments[path_index]);
    int room = (int)arguments[path_index + 2];
    if (!own || room <= 0)
        return switch_system_call(number, arguments);
    size_t size = MIN(strlen(own), (size_t)room);
    return switch_copy(pointer_to(arguments[path_index + 1]), own, size) ? (long)size : -EFAULT;
}
