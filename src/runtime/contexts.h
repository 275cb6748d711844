/*
 * Filling a thread's graph (count/call_graph.h) as its shadow stack changes. Like shadow.c, this is
 * called from translated code: it uses general registers only, and no libc.
 *
 * The thread may be killed at any instruction. So costs are taken from one place before they are
 * added to another: a few may then be lost, but none is counted twice.
 */
#pragma once

#include "runtime/shadow.h"

#include <stdatomic.h>

/* Takes a zeroed graph, and enters in it the frames that the thread has inherited. */
void contexts_init(struct shadow *shadow, struct graph *graph);

/* Finds the node of a new frame. */
void contexts_enter(struct shadow *shadow, struct shadow_frame *frame);

/* For a frame that `is_open`, as it is left. */
void contexts_close(struct shadow *shadow, struct shadow_frame *frame);

/* These two are for the top frame. The second gives it the pending costs. */
void contexts_count_call(struct shadow *shadow);
void contexts_charge(struct shadow *shadow);

/* The rest is shared with shortcut.c, which can afford no calls. */

static inline struct graph_node *contexts_node(const struct shadow *shadow, uint32_t number)
{
    return &graph_nodes(shadow->graph)[number];
}

static inline bool contexts_same_call(const struct graph_key *a, const struct graph_key *b)
{
    return a->function == b->function && a->site == b->site && a->caller == b->caller;
}

static inline uint32_t *contexts_bucket(const struct shadow *shadow, const struct graph_key *key)
{
    uint32_t origin = key->parent == GRAPH_TALLY ? ~key->caller : key->parent;
    uint64_t mixed =
        ((uint64_t)origin << 32 ^ (uint64_t)key->function << 16 ^ (uint32_t)key->site) *
        UINT64_C(0x9e3779b97f4a7c15);
    return &shadow->buckets[mixed >> 40 & shadow->bucket_mask];
}

/* 0 if there is none. */
static inline uint32_t contexts_find(const struct shadow *shadow, const struct graph_key *key)
{
    uint32_t number = *contexts_bucket(shadow, key);
    for (const struct graph_node *node; number; number = node->next) {
        node = contexts_node(shadow, number);
        if (node->key.parent == key->parent && contexts_same_call(&node->key, key))
            break;
    }
    return number;
}

static inline void contexts_take_pending(const struct shadow *shadow, bool is_outside)
{
    struct graph *graph = shadow->graph;
    uint64_t *self = contexts_node(shadow, shadow->top->node)->self;
#pragma GCC unroll 8
    for (int cost = 0; cost < GRAPH_CALLS; cost++) {
        uint64_t amount = graph->pending[cost];
        graph->pending[cost] = 0;
        atomic_signal_fence(memory_order_seq_cst);
        self[cost] += amount;
        if (is_outside)
            graph->outside[cost] += amount;
    }
}
