/*
 * Growable typed arrays. Zero is an empty vector. Growing one invalidates pointers into it.
 *
 *     CLEANUP(vector_deinit) VECTOR(struct point) points = {0};
 *     vector_push(&points, {.x = 1, .y = 2});
 *     vector_each (point, &points)
 *         draw(point);
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` further items. */
#define vector_reserve(vector, more)                                                               \
    do {                                                                                           \
        if ((vector)->capacity - (vector)->count < (more))                                         \
            (vector)->items = vector_grow((vector)->items, &(vector)->capacity,                    \
                                          (vector)->count + (more), sizeof *(vector)->items);      \
    } while (0)

/* Appends a value or a braced initialiser, and gives its index. */
#define vector_push(vector, ...)                                                                   \
    ({                                                                                             \
        typeof(*(vector)->items) pushed_ = __VA_ARGS__;                                            \
        vector_reserve(vector, 1);                                                                 \
        (vector)->items[(vector)->count] = pushed_;                                                \
        (vector)->count++;                                                                         \
    })

/* Appends zeroed items until there are at least `wanted`. */
#define vector_fill(vector, wanted)                                                                \
    while ((vector)->count < (wanted))                                                             \
    vector_push(vector, {0})

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])
#define vector_pop(vector) ((vector)->items[--(vector)->count])

#define vector_each(item, vector)                                                                  \
    for (typeof(*(vector)->items) *item = (vector)->items;                                         \
         item && item < (vector)->items + (vector)->count; item++)

#define vector_sort(vector, compare)                                                               \
    vector_sort_items((vector)->items, (vector)->count, sizeof *(vector)->items, compare)

/*
 * The same for long tables in no order, when `compare` goes first by `member`, a uint64_t. It is
 * then called only among items with keys that are near.
 */
#define vector_sort_by_key(vector, member, compare)                                                \
    vector_sort_items_by_key((vector)->items, (vector)->count, sizeof *(vector)->items,            \
                             offsetof(typeof(*(vector)->items), member), compare)

/* In a vector sorted by `member`: the number of items whose member is less than `key`. */
#define vector_lower_bound(vector, member, key)                                                    \
    ({                                                                                             \
        size_t low_ = 0, high_ = (vector)->count;                                                  \
        while (low_ < high_) {                                                                     \
            size_t middle_ = low_ + (high_ - low_) / 2;                                            \
            if ((vector)->items[middle_].member < (key))                                           \
                low_ = middle_ + 1;                                                                \
            else                                                                                   \
                high_ = middle_;                                                                   \
        }                                                                                          \
        low_;                                                                                      \
    })

/* In a vector sorted by `member`: the first item whose member equals `key`, or NULL. */
#define vector_search(vector, member, key)                                                         \
    ({                                                                                             \
        size_t at_ = vector_lower_bound(vector, member, key);                                      \
        at_ < (vector)->count && (vector)->items[at_].member == (key) ? &(vector)->items[at_]      \
                                                                      : NULL;                      \
    })

/* -1, 0 or 1, for the comparison functions of vector_sort. Chain them with `?:`. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Frees a vector of any type and leaves it empty. */
void vector_deinit(void *vector);

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));
void vector_sort_items(void *items, size_t count, size_t item_size,
                       int (*compare)(const void *, const void *));
void vector_sort_items_by_key(void *items, size_t count, size_t item_size, size_t key_offset,
                              int (*compare)(const void *, const void *));

typedef VECTOR(uint32_t) id_vector;
typedef VECTOR(const char *) string_vector;
