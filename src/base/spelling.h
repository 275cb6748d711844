/* How far apart two words are spelt, for "did you mean". */
#pragma once

#include <stddef.h>

/*
 * The fewest insertions, deletions, replacements and swaps of neighbours that turn one word into
 * the other, ignoring ASCII case; or `limit + 1` if that is more than `limit`.
 */
size_t spelling_distance(const char *a, const char *b, size_t limit);

/* The search for the word that was meant. Start it as `{.typed = word}`. */
struct spelling_guess {
    const char *typed;
    const char *best; /* The first of the nearest candidates, or NULL if none was near. */
    size_t distance;
};

void spelling_consider(struct spelling_guess *guess, const char *candidate);
