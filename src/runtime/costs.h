/*
 * What a block adds to the pending costs of its thread's graph, with `count -g`. It adds them where
 * it raises its counter, so the graph has just what the counters have.
 */
#pragma once

#include "runtime/cache.h"
#include "runtime/thread.h"
#include "x86/lift.h"

struct block_costs {
    uint32_t amounts[GRAPH_CALLS];
};

static inline int32_t cost_slot(enum graph_cost cost)
{
    return THREAD_GRAPH + offsetof(struct graph, pending) + cost * sizeof(uint64_t);
}

struct step_costs costs_of_instruction(const struct lifted *lifted);

/* The accesses of a rep instruction are left out: they are added for each iteration. */
void costs_add_step(struct block_costs *costs, struct step_costs step);

/* Mends the pending costs for a cut. `iterations` are those that a rep has yet to make. */
void costs_cut(struct thread *thread, const struct block *block, struct cut cut,
               uint64_t iterations);
