#include "sample/address_space.h"

#include <string.h>

/* The index of the first mapping that ends after `address`. */
static size_t first_ending_after(const address_space *space, struct run_addr address)
{
    size_t index = vector_lower_bound(space, end.value, address.value);
    return index + (index < space->count && space->items[index].end.value == address.value);
}

void address_space_map(address_space *space, struct mapping mapping)
{
    if (mapping.start.value >= mapping.end.value)
        return;
    /* The mappings from `first` up to `after` give way to at most three pieces. */
    size_t first = first_ending_after(space, mapping.start);
    size_t after = vector_lower_bound(space, start.value, mapping.end.value);
    struct mapping pieces[3];
    size_t count = 0;
    if (first < after && space->items[first].start.value < mapping.start.value) {
        pieces[count] = space->items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < after && space->items[after - 1].end.value > mapping.end.value) {
        struct mapping rest = space->items[after - 1];
        rest.offset += mapping.end.value - rest.start.value;
        rest.start = mapping.end;
        pieces[count++] = rest;
    }

    vector_reserve(space, count);
    size_t following = space->count - after;
    memmove(&space->items[first + count], &space->items[after], following * sizeof mapping);
    memcpy(&space->items[first], pieces, count * sizeof mapping);
    space->count = first + count + following;
}

const struct mapping *address_space_find(const address_space *space, struct run_addr address)
{
    size_t index = first_ending_after(space, address);
    bool found = index < space->count && space->items[index].start.value <= address.value;
    return found ? &space->items[index] : NULL;
}

address_space address_space_copy(const address_space *space)
{
    address_space copy = {0};
    vector_each (mapping, space)
        vector_push(&copy, *mapping);
    return copy;
}
