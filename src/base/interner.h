/*
 * An interner keeps one copy of each distinct key, be it a string or a structure without padding,
 * and numbers the keys from 0 in order of arrival. Zero is an empty interner. Copies never move.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct interned {
    const void *bytes; /* Followed by a NUL. */
    size_t size;
};

struct interner {
    VECTOR(struct interned) keys;
    struct map by_hash;
    struct arena arena;
};

/* The key's number. It equals the former `keys.count` if the key is new. */
uint32_t interner_add(struct interner *interner, const void *bytes, size_t size);

/* The interner's own copy of a key: equal keys give equal pointers. */
const void *interner_copy(struct interner *interner, const void *bytes, size_t size);
const char *interner_string(struct interner *interner, const char *string);

void interner_deinit(struct interner *interner);
