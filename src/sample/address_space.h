/* The executable mappings of one process. Zero is an empty address space. */
#pragma once

#include "base/address.h"

struct mapping {
    struct run_addr start, end;
    uint64_t offset; /* Of `start` in the file. */
    struct code_file *file;
};

/* Sorted and disjoint. */
typedef VECTOR(struct mapping) address_space;

/* Replaces whatever the mapping overlaps, as mmap does. */
void address_space_map(address_space *space, struct mapping mapping);

/* The mapping that holds `address`, or NULL. */
const struct mapping *address_space_find(const address_space *space, struct run_addr address);

address_space address_space_copy(const address_space *space);
