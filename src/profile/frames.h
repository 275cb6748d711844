/*
 * The frames that a location stands for: one for its machine-code function and, if inlined
 * functions count, one more for each of them.
 *
 * A routine is what a frame executes. The first routines are the profile's functions, with the same
 * numbers. An inlined function is known only by its name and module. It is the same routine as the
 * function of that name in that module, if there is exactly one, and otherwise one of its own.
 */
#pragma once

#include "profile/profile.h"

enum frames_mode {
    FRAMES_MACHINE,
    FRAMES_INLINED,
    FRAMES_NAMED, /* As FRAMES_INLINED, but all that have one name are one routine. */
};

struct routine {
    const char *name;
    const struct profile_module *module;     /* NULL for a marker, such as `[truncated]`. */
    const struct profile_function *function; /* NULL if it was only seen inlined. */
};

struct frame {
    uint32_t routine;
    const struct place *place; /* Where it stands; or NULL. */
};

typedef VECTOR(struct frame) frame_vector;

struct frames {
    const struct profile *profile;
    enum frames_mode mode;
    VECTOR(struct routine) routines; /* It grows as inlined functions come up. */
    struct interner names;           /* Of (module, name), */
    id_vector routine_by_name;       /* and what each of those means. */
};

void frames_init(struct frames *frames, const struct profile *profile, enum frames_mode mode);

/* Replaces the vector's content with a location's frames, outermost first: at least one. */
void frames_at(struct frames *frames, uint32_t location, frame_vector *out);

/* The routine of a function that was inlined into `host`. `name` is the profile's own string. */
uint32_t frames_inlined_routine(struct frames *frames, uint32_t host, const char *name);

void frames_deinit(struct frames *frames);
