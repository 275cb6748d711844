/*
 * Kernel frames in a profile. The kernel unwinds its own stack, so they only need names. Listing
 * its symbols takes the kernel tens of milliseconds, so that waits for the first frame.
 *
 * Zero is ready for use.
 */
#pragma once

#include "base/cursor.h"
#include "profile/profile.h"
#include "sample/kernel_symbols.h"

struct kernel_frames {
    bool loaded;
    struct kernel_symbols symbols;
    struct map locations; /* From an address to its location plus one. */
};

/*
 * Appends the locations of a kernel stack, innermost first. Returns whether the stack shows its
 * thread leaving one program for another, or for good, so that its user stack may be gone.
 */
bool kernel_frames_locate(struct kernel_frames *frames, struct profile *profile, struct bytes stack,
                          id_vector *locations);

void kernel_frames_deinit(struct kernel_frames *frames);
