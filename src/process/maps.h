/* The files that a live process has mapped as code, from /proc. */
#pragma once

#include "base/address.h"
#include "base/arena.h"

#include <sys/types.h>

struct code_map {
    struct run_addr start, end;
    uint64_t offset, inode;
    const char *path;
};

/* Zero is empty. */
struct code_maps {
    VECTOR(struct code_map) all; /* By address. */
    const char *program;         /* The path of the executable, or NULL. */
    struct arena arena;
};

/* Only private mappings, in which a write changes no file. A process that is gone has none. */
void code_maps_read(struct code_maps *maps, pid_t id);
void code_maps_deinit(struct code_maps *maps);
