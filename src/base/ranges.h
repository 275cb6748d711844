/*
 * A table from address ranges to ids: add, seal once, then search. Zero is an empty table.
 *
 * Added ranges may overlap. Where they do, the one that starts last wins, then the shorter, then
 * the greater id. For ranges that nest, as inlined calls do, that is the innermost.
 */
#pragma once

#include "base/address.h"

struct range {
    link_addr start, end;
    uint64_t id;
};

/* Once sealed, the items are sorted and disjoint. */
typedef VECTOR(struct range) range_table;

/* An empty range is ignored. */
void ranges_add(range_table *table, link_addr start, link_addr end, uint64_t id);
void ranges_seal(range_table *table);

/* The range that holds `address`, or NULL. */
const struct range *ranges_find(const range_table *table, link_addr address);

/* The index of the first range that ends after `address`; the table's count if none does. */
size_t ranges_first_after(const range_table *table, link_addr address);
