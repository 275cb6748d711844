/*
 * A footprint tells a thread when to hand back the pages of the files that it has mapped.
 *
 * Reading a few bytes maps all of the page cache's folio round them, which may be 2 MiB. Left
 * alone, a thread that looks up addresses all over a large library soon has all of it resident.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct footprint {
    int descriptor; /* Of /proc/self/statm. */
    uint64_t least; /* The fewest pages of files that were resident since the last release. */
};

void footprint_init(struct footprint *footprint);
void footprint_deinit(struct footprint *footprint);

/* Whether it is time to release. It costs a system call, so ask after new work only. */
bool footprint_has_grown(struct footprint *footprint);
/* Takes what is resident now as the measure for growth. */
void footprint_reset(struct footprint *footprint);
