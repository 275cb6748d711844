/* Listings of code that lies in no file: just bytes at an address, as a JIT compiler makes them. */
#pragma once

#include "code/listing.h"

struct raw_code {
    const char *name;
    const char *module; /* What stands for the file's name. */
    link_addr start;
    struct bytes bytes;
};

/* Fills an empty listing by one sweep from the start. Its lines have no places, and name nothing.
 */
void raw_listing_fill(struct listing *listing, const struct raw_code *code);
