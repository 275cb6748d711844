/* What the kernel does for an exec: maps the program and its loader, and builds the first stack. */
#pragma once

#include "base/executable.h"

#include <stdint.h>

struct launch {
    const char *path;
    char **arguments,
        **variables; /* The second list ends with NULL, and the first at the second. */
    const Elf64_auxv_t *auxiliary; /* The runtime's own. */
    uint64_t stack_top;            /* Free stack lies below. */
};

struct start {
    uint64_t pc, rsp;
};

struct start loader_load(const struct executable *executable, const struct launch *launch);
