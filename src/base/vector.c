#include "base/vector.h"

#include "base/memory.h"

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

void vector_sort_items(void *items, size_t count, size_t item_size,
                       int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}
