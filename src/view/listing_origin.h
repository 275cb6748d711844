/*
 * How a listing's text tells where each instruction comes from.
 *
 * Optimised code hops between source lines and inlines ten deep, so only some places get a row of
 * source. An instruction belongs to the last row above it, unless a tag at its right says
 * otherwise. Tags serve for a line that was shown a moment ago and returns only briefly, and for
 * the library functions that are inlined into the programmer's own code.
 */
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "code/listing.h"

/* Start it as `{.listing = listing, .unicode = ...}`. */
struct origins {
    const struct listing *listing;
    bool unicode;

    struct map by_place;
    struct origin *current; /* That of the last row. */
    size_t instructions;    /* Shown so far. */
    struct arena arena;
};

struct origin_row {
    const struct place *place;
    const char *text;     /* Without indentation; "" if the file could not be read. */
    const char *function; /* The short name of the inlined function, or NULL in the host. */
    size_t depth;
    bool repeated;  /* It was shown a moment ago. */
    bool continues; /* It lies in the same copy of a function as the row before. */
};

enum { MOST_ORIGIN_ROWS = 3 };

struct origin_rows {
    struct origin_row items[MOST_ORIGIN_ROWS];
    size_t count;
};

/* In columns. Only what must be told may push a tag left of its usual place. */
struct tag_room {
    size_t usual, most;
};

/* Gives the rows that go before a line, and appends its tag. Call it for each line shown, in order.
 */
struct origin_rows origins_step(struct origins *origins, size_t line, struct tag_room room,
                                struct text *tag);

/* The place that a row for this line would show, or NULL. */
const struct place *origins_row_place(struct origins *origins, size_t line);

/* After a break in the listing, the next line gets its rows afresh. */
void origins_restart(struct origins *origins);

void origins_deinit(struct origins *origins);

/* A path without its folders. */
static inline const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
