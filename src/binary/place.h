/*
 * Where in the source an instruction comes from.
 *
 * Inlined code has a chain of places, innermost first. For an instruction of g(), inlined into the
 * machine-code function f() by a call on line 20:
 *
 *     {"g", "a.h", 3} -> {NULL, "a.c", 20}
 *
 * Whoever owns places interns them, so equal chains are equal pointers.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct place {
    const char *function;       /* The inlined function's name; NULL in the host itself. */
    const char *file;           /* As full a path as is known, or NULL. */
    const struct place *caller; /* The call that was inlined; NULL in the host itself. */
    uint64_t line;              /* 0 if not known. */
};

/* Whether the chain passes through an inlined function of this name. */
static inline bool place_lies_in(const struct place *place, const char *function)
{
    while (place && !(place->function && strcmp(place->function, function) == 0))
        place = place->caller;
    return place;
}
