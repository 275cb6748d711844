/*
 * The call frame information (CFI) that an image declares in .eh_frame and .debug_frame. Each frame
 * description entry (FDE) covers one stretch of code, which is nearly always one function.
 */
#pragma once

#include "binary/image.h"
#include "binary/row.h"

struct frames;

struct fde {
    link_addr start, end;
    link_addr handlers; /* Its table of exception handlers, or 0. */
};

typedef VECTOR(struct fde) fde_vector;

struct frames *frames_create(struct image *image);
void frames_destroy(struct frames *frames);

/* All that cover code, by start. */
const fde_vector *frames_all(struct frames *frames);

/* The one that covers `address`, or NULL. */
const struct fde *frames_covering(struct frames *frames, link_addr address);

/*
 * The row at `address`, or NULL. Equal rows are equal pointers, which live as long as `frames`.
 * As in libgcc, a register that the CFI does not mention keeps its value.
 */
const struct row *frames_row(struct frames *frames, link_addr address);
