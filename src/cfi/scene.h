/*
 * A scene is one address space of a verified command: where the targets lie in it, and the
 * breakpoints at the entries of their chosen functions.
 */
#pragma once

#include "cfi/targets.h"

struct placement {
    struct run_addr start, end;
    uint64_t bias; /* A run-time address less this is the link-time one. */
    struct target *target;
};

struct scene {
    struct targets *targets;
    struct breakpoints *breakpoints;
    VECTOR(struct placement) placements;
    struct map gates; /* The entries at which it wants a breakpoint. */
    struct map hooks; /* The same for the loader's hook. */
};

/* An address in a chosen function. */
struct position {
    struct watched *watched; /* NULL outside them. */
    link_addr address;
};

/* Called for code that is gone, before its breakpoints are forgotten. */
struct scene_listener {
    void *context;
    void (*lose)(void *context, const struct placement *placement);
};

/* Reads the maps of the thread's process anew. */
void scene_survey(struct scene *scene, pid_t thread, struct scene_listener listener);

/* Withdraws its breakpoints. */
void scene_deinit(struct scene *scene);

struct position scene_position(struct scene *scene, struct run_addr address);

void scene_open_gate(struct scene *scene, struct run_addr entry);
void scene_close_gate(struct scene *scene, struct run_addr entry);

static inline bool placement_holds(const struct placement *placement, uint64_t address)
{
    return placement->start.value <= address && address < placement->end.value;
}
