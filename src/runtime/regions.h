/*
 * The executable memory that the program has run code in. The kernel is asked when an address is
 * new, and a region is forgotten, with its blocks, when the program changes any of its mapping.
 * All of this needs the lock.
 */
#pragma once

#include "base/vector.h"
#include "count/call_graph.h"

struct code_region {
    uint64_t start, end;
    uint64_t offset; /* In its file. */
    uint32_t number; /* In the journal. */
    bool may_change; /* It is writable or shared, so its bytes can change without a system call. */
    struct block *blocks;
    VECTOR(struct function_span) spans; /* See functions.h. */
};

/* NULL if the address is not executable. */
struct code_region *regions_find(uint64_t address);

void regions_forget(uint64_t start, uint64_t size);

/* When the cache is flushed. */
void regions_drop_blocks(void);
