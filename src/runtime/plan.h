/* Choosing the instructions of a block: the first half of translating it. */
#pragma once

#include "count/shared.h"
#include "runtime/cache.h"
#include "runtime/regions.h"
#include "x86/lift.h"

struct plan {
    struct code_region *region;
    struct lifted instructions[BLOCK_STEP_LIMIT];
    size_t count;
    uint64_t next; /* Where the last instruction leads if it does not jump. */

    uint64_t starts[BLOCK_SPAN_LIMIT];
    uint16_t sizes[BLOCK_SPAN_LIMIT];
    /* A copy of the spans, so that what is counted and what runs are the same. */
    uint8_t code[(BLOCK_STEP_LIMIT + 8) * X86_MAX_LENGTH];
    size_t code_size;
};

/* If the plan has no instruction, `next` is the address of the first byte that cannot be fetched.
 */
void plan_block(struct plan *plan, uint64_t address);
