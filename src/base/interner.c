#include "base/interner.h"

#include "base/hash.h"

#include <string.h>

uint32_t interner_add(struct interner *interner, const void *bytes, size_t size)
{
    /* A key whose hash is taken by another key tries the next hash. */
    for (uint64_t hash = hash_bytes(bytes, size);; hash++) {
        union map_value *slot = map_slot(&interner->by_hash, hash);
        if (!slot->id) {
            const void *copy = arena_copy(&interner->arena, bytes, size);
            slot->id = vector_push(&interner->keys, {copy, size}) + 1;
            return slot->id - 1;
        }
        const struct interned *known = &interner->keys.items[slot->id - 1];
        if (known->size == size && (size == 0 || memcmp(known->bytes, bytes, size) == 0))
            return slot->id - 1;
    }
}

const void *interner_copy(struct interner *interner, const void *bytes, size_t size)
{
    uint32_t number = interner_add(interner, bytes, size);
    return interner->keys.items[number].bytes;
}

const char *interner_string(struct interner *interner, const char *string)
{
    return interner_copy(interner, string, strlen(string));
}

void interner_deinit(struct interner *interner)
{
    vector_deinit(&interner->keys);
    map_deinit(&interner->by_hash);
    arena_deinit(&interner->arena);
}
