#include "sample/perf_kernel.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

bool perf_kernel_is_same_build(const struct perf_file *file)
{
    char notes[BUFSIZ];
    CLEANUP(closep) int descriptor = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, notes, sizeof notes);
    vector_each (build, &file->builds)
        if (size > 0 && build->id.size && string_equals(build->path, "[kernel.kallsyms]"))
            return memmem(notes, size, build->id.data, build->id.size);
    struct utsname system;
    uname(&system);
    return !file->release || string_equals(file->release, system.release);
}

bool perf_kernel_has_symbol_at(const char *symbol, uint64_t address)
{
    FILE *list = fopen("/proc/kallsyms", "re");
    if (!list)
        return false;
    CLEANUP(freep) char *ending = string_format(" %s\n", symbol);
    CLEANUP(freep) char *line = NULL;
    bool found = false;
    for (size_t room = 0; !found && getline(&line, &room, list) > 0;)
        found = string_ends_with(line, ending);
    (void)fclose(list);
    return found && address && strtoull(line, NULL, 16) == address;
}
