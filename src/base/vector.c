#include "base/vector.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void vector_deinit(void *vector)
{
    freep(vector); /* `items` comes first. */
    memset(vector, 0, sizeof(VECTOR(char)));
}

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, *capacity + *capacity / 2 + 8);
    return memory_resize(items, *capacity, item_size);
}

/* Merges the sorted items from `middle` on into those before, from the back. */
static void merge_tail(char *items, size_t middle, size_t count, size_t size,
                       int (*compare)(const void *, const void *))
{
    size_t tail_size = (count - middle) * size;
    CLEANUP(freep) char *tail = memcpy(memory_get(tail_size), items + middle * size, tail_size);
    char *left = items + middle * size, *right = tail + tail_size, *out = items + count * size;
    while (right > tail) {
        bool from_left = left > items && compare(left - size, right - size) > 0;
        char **from = from_left ? &left : &right;
        memcpy(out -= size, *from -= size, size);
    }
}

/* A file's tables are mostly one or two sorted runs, on which qsort takes its full time. */
void vector_sort_items(void *items, size_t count, size_t item_size,
                       int (*compare)(const void *, const void *))
{
    char *bytes = items;
    size_t sorted = 1;
    while (sorted < count &&
           compare(bytes + (sorted - 1) * item_size, bytes + sorted * item_size) <= 0)
        sorted++;
    if (sorted >= count)
        return;
    if (sorted <= count / 4) {
        qsort(items, count, item_size, compare);
        return;
    }
    vector_sort_items(bytes + sorted * item_size, count - sorted, item_size, compare);
    merge_tail(bytes, sorted, count, item_size, compare);
}

static uint64_t key_at(const char *keys, size_t index, size_t item_size)
{
    uint64_t key;
    memcpy(&key, keys + index * item_size, sizeof key);
    return key;
}

/* Deals the items into about as many buckets, by the high bits of their keys, and sorts each. */
void vector_sort_items_by_key(void *items, size_t count, size_t item_size, size_t key_offset,
                              int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    CLEANUP(freep) char *copy = memcpy(memory_get(count * item_size), items, count * item_size);
    const char *keys = copy + key_offset;
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, key_at(keys, i, item_size));
        highest = MAX(highest, key_at(keys, i, item_size));
    }
    unsigned shift = 0;
    while ((highest - lowest) >> shift >= count)
        shift++;

    /* Where the next item of each bucket goes, and so at last where the bucket ends. */
    CLEANUP(freep) size_t *next = memory_zeroed(count + 1, sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[1 + ((key_at(keys, i, item_size) - lowest) >> shift)]++;
    for (size_t bucket = 1; bucket < count; bucket++)
        next[bucket] += next[bucket - 1];
    for (size_t i = 0; i < count; i++) {
        size_t place = next[(key_at(keys, i, item_size) - lowest) >> shift]++;
        memcpy((char *)items + place * item_size, copy + i * item_size, item_size);
    }
    for (size_t bucket = 0, start = 0; bucket < count; start = next[bucket++])
        vector_sort_items((char *)items + start * item_size, next[bucket] - start, item_size,
                          compare);
}
