/*
 * What a selection adds up to, and how far its stacks can be trusted. Stacks are weighed by the
 * profile's first metric, so in a sampled profile they are counted in samples.
 */
#pragma once

#include "profile/filter.h"

/* Truncated stacks that end in the same function for the same reason. */
struct stack_cut {
    uint32_t function; /* The outermost one that was reached. */
    enum stack_end end;
    uint64_t count;
};

struct summary {
    uint64_t *totals;                      /* For each metric. */
    uint64_t stacks;                       /* All of them. */
    uint64_t complete, guessed, truncated; /* These add up to `stacks`. */
    uint64_t pruned; /* The part of `truncated` that lacks its inner frames, and not its outer. */
    uint64_t by_end[STACK_END_COUNT];
    VECTOR(struct stack_cut) cuts; /* The most frequent first. */
};

void summary_init(struct summary *summary, const struct selection *selection);
void summary_deinit(struct summary *summary);

/* For people: "no unwind information". */
const char *stack_end_phrase(enum stack_end end);
/* For scripts: "no_rule". */
const char *stack_end_key(enum stack_end end);
