/*
 * An activation is one call of a chosen function, with the truth about its caller.
 *
 * It is either being stepped, or waits while its thread runs freely: in a callee, a signal handler
 * or a loop that was seen often enough. It waits at breakpoints, and knows itself there by its rsp.
 *
 * The truth is only as good as the belief that it was entered by a call. So what it observes is
 * held back until it ends, and is dropped if that belief was refuted or never had a ground.
 */
#pragma once

#include "cfi/scene.h"

enum ground {
    GROUND_NONE,     /* A breakpoint was hit, perhaps by a jump with a frame already built. */
    GROUND_INFERRED, /* The same, at a place that inference takes for an entry. */
    GROUND_CERTAIN,  /* The call was stepped, or the return was. */
};

struct activation {
    struct scene *scene;
    struct run_addr entry;
    struct registers caller; /* Its rsp is the CFA, and its rip the return address. */
    enum ground ground;
    /* It is of a label within the function that called it, whose rows may skip this frame. */
    bool is_local;
    struct registers outer_caller;

    /* The instruction that was stepped last. */
    struct position position;
    struct run_addr address;
    struct instruction instruction;

    struct map visits;   /* By run-time address. */
    struct map frontier; /* From addresses that a branch could have gone to, to rsp there. */
    struct map waits;    /* The same for the breakpoints at which it waits. */
    struct arena arena;
};

/* NULL if the top of the stack is no address, as at a program's start. */
struct activation *activation_begin(struct scene *scene, const struct registers *registers,
                                    enum ground ground);

/* Hands in what it observed, unless it has no ground, and frees it. */
void activation_end(struct activation *activation);

/* Tries the instruction's row. False, with no trial, if that was done often enough. */
bool activation_visit(struct activation *activation, const struct debugged_thread *thread,
                      const struct registers *registers, struct position position);

void activation_wait_at(struct activation *activation, struct run_addr address, uint64_t rsp);

/* Waits at all that it could have reached by now, and has not. */
void activation_wait_at_frontier(struct activation *activation);

/* Stops waiting if the thread has come back to it, and tells whether it has. */
bool activation_wake(struct activation *activation, const struct registers *registers);
