/*
 * Who jumps into a function. A cold part that has lost its symbol looks like a function, but its
 * frame is that of the code which jumps there. Private to this folder.
 */
#pragma once

#include "code/module.h"

struct entrance {
    link_addr target;
    link_addr source; /* Within the jump. */
};

/* Zero is an index that has yet to be built. */
struct entrances {
    bool is_built;
    VECTOR(struct entrance) all; /* By target. */
};

/* A function that may jump into `function`, or NULL. `*cursor` starts at 0. */
const struct function *entrances_next(struct entrances *entrances, struct module *module,
                                      const struct function *function, size_t *cursor);
