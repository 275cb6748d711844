/*
 * What the threads of one process share besides memory. The child of a vfork shares the memory, but
 * has a copy of this.
 */
#pragma once

#include <stdint.h>

enum { SIGNAL_LIMIT = 64 };

/* As the kernel has it, which is not as libc has it. */
struct signal_action {
    uint64_t handler, flags, restorer, mask;
};

struct task_group {
    int descriptor;                                 /* Of the shared memory. */
    struct signal_action actions[SIGNAL_LIMIT + 1]; /* As the program has set them. */
};
