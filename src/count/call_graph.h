/*
 * What `count -g` and `count --only` add to the shared memory: function boundaries, which asmscope
 * tells the runtime, and each thread's graph of calls, which the runtime fills.
 *
 * A graph is first of all a tree of contexts: chains of call sites, each with the costs that arose
 * at its end. A large program has too many, so a call may lead out of the tree. What is spent out
 * there is kept in tallies by call, by site and by function. A tally's total has only what the tree
 * does not show, so the two add up to an exact inclusive cost.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Functions are numbered by asmscope, for the whole run. */
enum { NO_FUNCTION, FUNCTION_WITHOUT_FILE, FIRST_FUNCTION };

/* A stretch of one function's code, which reaches to the start of the next. */
struct function_span {
    uint64_t start, entry; /* As offsets in the function's file. */
    uint32_t function;
    bool is_stub, is_chosen;
};

enum graph_cost {
    GRAPH_INSTRUCTIONS,
    GRAPH_READS,
    GRAPH_WRITES,
    GRAPH_CONDITIONAL,
    GRAPH_INDIRECT,
    GRAPH_NOT_TAKEN,
    GRAPH_CALLS, /* Last, as it is the only one that blocks do not add to. */
    GRAPH_COSTS,
};

enum {
    GRAPH_ROOT = 0,          /* The node above the outermost functions. */
    GRAPH_TALLY = INT32_MAX, /* In place of a parent. */
    GRAPH_TALLY_LIMIT = 1 << 20,
    /* The tree may grow to so many times the number of contexts that are kept without question. */
    GRAPH_GROWTH = 4,
};

/* A site's tally has no function, and a function's has no caller. */
struct graph_key {
    uint32_t parent; /* An earlier node. */
    uint32_t caller;
    int32_t site; /* From the caller's entry. */
    uint32_t function;
};

struct graph_node {
    struct graph_key key;
    uint32_t next; /* With the same hash. */
    /* The context that it stands for: its own, or where recursion is folded, an ancestor's. */
    uint32_t context;
    uint64_t self[GRAPH_COSTS];

    /* What was spent outside the tree: for a context, in its calls that led out. */
    uint64_t total[GRAPH_COSTS];
    uint64_t since[GRAPH_COSTS]; /* While it runs, `outside` less this is still to be added. */
    bool is_running;
    bool is_guessed; /* Control has come here by neither a call nor a jump from the caller. */
    bool is_repeat;  /* An ancestor is the same call. */
    uint32_t activations;
    uint32_t call_tally, site_tally, function_tally; /* 0 until they are needed. */
};

struct graph {
    uint64_t pending[GRAPH_CALLS]; /* Blocks add to these. They belong to `current`. */
    uint32_t current, node_count;
    uint64_t outside[GRAPH_COSTS];
};

static inline struct graph_node *graph_nodes(struct graph *graph)
{
    return (struct graph_node *)(graph + 1);
}

static inline uint64_t graph_node_limit(uint32_t contexts)
{
    return (uint64_t)contexts * GRAPH_GROWTH + GRAPH_TALLY_LIMIT;
}

/* The nodes are followed by a hash table, with fewer entries than there can be nodes. */
static inline uint64_t graph_size(uint32_t contexts)
{
    enum { ROUND = 1 << 16 };
    uint64_t node_size = sizeof(struct graph_node) + sizeof(uint32_t);
    uint64_t size = sizeof(struct graph) + graph_node_limit(contexts) * node_size;
    return contexts ? (size + ROUND - 1) & -ROUND : 0;
}
