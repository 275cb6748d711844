/*
 * One run of the abstract machine from one address, and what its end shows. Private to this folder.
 */
#pragma once

#include "unwind/solve.h"

struct analysis {
    struct graph graph;
    struct solution solution;
    bool solved;

    /* Of a run forward. */
    bool returns;      /* A return finds its return address, which proves the start state. */
    bool contradicted; /* A return does not, so the start state was wrong. */
    bool switches_stack;
    register_set preserved;        /* With the callee-saved ones that may be, as the ABI has it. */
    register_set surely_preserved; /* Without them. */
};

/* Runs from a known state, through jumps that carry the frame into other functions. */
void analysis_forward(struct analysis *analysis, struct callees *callees, link_addr start,
                      const struct facts *state, size_t *budget);

/* Runs from no knowledge to the returns, and says where they take the caller's state from. */
bool analysis_look_ahead(struct callees *callees, link_addr start, size_t *budget, struct row *row);

void analysis_deinit(struct analysis *analysis);
