/*
 * Running the abstract machine over a graph until the state at each instruction is true for every
 * path to it. Private to this folder.
 *
 * Each pass goes through the nodes in order, meeting the states of the edges that lead forward. An
 * edge that leads back only tells its target which facts the loop does not keep; the next pass
 * starts afresh without those. So no stale state outlives a pass, and passes end when a loop has
 * nothing more to tell, which is usually after two.
 */
#pragma once

#include "base/arena.h"
#include "unwind/execute.h"
#include "unwind/graph.h"

/* Zero is empty. */
struct solution {
    /* By node: the state before it, and for a call while it runs. NULL if it is not reached. */
    const struct facts **states;
    initial_loads loads;
    struct arena arena;
};

struct solve_options {
    const struct facts *start;
    bool starts_amid; /* Unlike at an entry, nothing is known of what the stack holds. */
    size_t *budget;   /* In instructions executed; it is used up. */
    /* The registers that a call preserves. `matters` if the frame depends on more than the ABI's.
     */
    register_set (*preserved_by)(struct callees *callees, const struct instruction *call,
                                 bool matters);
};

/* Replaces the solution. False if the budget ran out. */
bool solve(struct graph *graph, const struct solve_options *options, struct solution *solution);

void solution_deinit(struct solution *solution);
