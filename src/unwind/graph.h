/*
 * The control flow graph of the instructions that can be reached from one address. Private to this
 * folder.
 *
 * It is found by following the code, so data amid the code and instructions that overlap do no
 * harm. It stays within the function that it starts in, until it is told to follow a jump out.
 */
#pragma once

#include "base/map.h"
#include "unwind/callees.h"
#include "x86/effects.h"

enum { NO_NODE_INDEX = UINT32_MAX, GRAPH_NODE_LIMIT = 1 << 19 };

/* How control leaves the graph at an instruction, if it can. */
enum departure {
    DEPARTURE_NONE,
    DEPARTURE_RETURN,
    DEPARTURE_TAIL_CALL, /* To an import, or through a pointer that has a fixed place. */
    DEPARTURE_JUMP,      /* To `beyond`, in another function. */
    DEPARTURE_COMPUTED,
    DEPARTURE_INVALID, /* The bytes are no instruction. */
};

enum edge_kind {
    EDGE_NEXT,
    EDGE_TAKEN,
    EDGE_HANDLER, /* From a call to where its exceptions land. */
    EDGE_REMOVED, /* From a call that turned out not to return. */
};

struct edge {
    uint32_t to;
    uint32_t next; /* The node's next edge, or NO_NODE_INDEX. */
    enum edge_kind kind;
};

struct node {
    struct effects effects;
    uint32_t first_edge; /* Or NO_NODE_INDEX. */
    uint32_t rank;       /* Its index in `order`, or NO_NODE_INDEX. */
    enum departure departure;
    link_addr beyond;
};

/* Node 0 is the start. */
struct graph {
    struct callees *callees;
    bool follows_all; /* Every jump to another function is followed. */
    size_t node_limit;
    bool lacks_handler; /* An exception lands where no edge leads. */
    bool is_cut;        /* The limit was reached. */
    VECTOR(struct node) nodes;
    VECTOR(struct edge) edges;
    id_vector order;    /* Reverse postorder: but for loops, each node is after its predecessors. */
    struct map indexes; /* By address, one more than the index. */
};

/* Fills a graph whose first three members are set. */
void graph_explore(struct graph *graph, link_addr start);

/* Adds an edge from a departure to `target`, and all that can be reached from there. */
void graph_follow(struct graph *graph, uint32_t from, link_addr target);

/* Brings `order` and the ranks up to date. */
void graph_sort(struct graph *graph);

void graph_deinit(struct graph *graph);

#define graph_each_edge(edge, graph, node)                                                         \
    for (struct edge *edge = graph_edge(graph, (node)->first_edge); edge;                          \
         edge = graph_edge(graph, edge->next))

static inline struct edge *graph_edge(const struct graph *graph, uint32_t index)
{
    return index == NO_NODE_INDEX ? NULL : &graph->edges.items[index];
}
