/*
 * A hash map from 64-bit keys to ids or pointers. Zero is an empty map, and the value zero means
 * "absent", so a missing entry is found and filled in one look-up:
 *
 *     union map_value *known = map_slot(&functions, address);
 *     if (!known->pointer)
 *         known->pointer = function_create(address);
 *
 * A slot is valid until the next call of map_slot on the same map.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

union map_value {
    uint64_t id;
    void *pointer;
};

struct map_entry {
    uint64_t key;
    union map_value value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

union map_value map_get(const struct map *map, uint64_t key);
union map_value *map_slot(struct map *map, uint64_t key) __attribute__((returns_nonnull));
void map_remove(struct map *map, uint64_t key);
void map_deinit(struct map *map);

/* The entry after `entry` in no particular order, the first one after NULL, NULL after the last. */
struct map_entry *map_next(const struct map *map, struct map_entry *entry);

static inline uint64_t map_pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}
