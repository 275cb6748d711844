/*
 * The two kinds of address. They are different types so that the compiler refuses to mix them;
 * only a process's mappings turn one into the other.
 */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

/* An address as the linker gave it, and as objdump prints it. All analysis works on these. */
typedef uint64_t link_addr;

/* An address in a running process. */
struct run_addr {
    uint64_t value;
};

/* The link-time addresses from `start` up to, but without, `end`. */
struct span {
    link_addr start, end;
};

typedef VECTOR(link_addr) address_vector;

static inline bool span_contains(struct span span, link_addr address)
{
    return span.start <= address && address < span.end;
}

/* Sorts the addresses and drops repeats. */
void addresses_sort_unique(address_vector *addresses);

/* In sorted addresses: how many are less than `address`. */
size_t addresses_below(const address_vector *addresses, link_addr address);
bool addresses_contain(const address_vector *addresses, link_addr address);
