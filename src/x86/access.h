/*
 * What one run of an instruction adds to the counts of data accesses and branches.
 *
 * An access is a memory operand, written out or implied, whatever its size. One that is read and
 * then written is one read, as in Cachegrind. A gather, a scatter or a masked move is one access,
 * whatever its mask. An instruction that only names an address makes none.
 */
#pragma once

#include "base/cursor.h"

enum branch_kind {
    BRANCH_NONE, /* Also direct jumps and calls, and returns. */
    BRANCH_CONDITIONAL,
    BRANCH_INDIRECT,
};

struct access_summary {
    uint8_t length;
    uint8_t reads, writes;
    uint8_t branch : 2; /* An enum branch_kind. */
    bool repeats : 1;   /* It has a rep prefix, and makes its accesses in each iteration. */
};

/* Bytes that are no known instruction have x86_decode's length, and make no access. */
struct access_summary x86_accesses(struct bytes code);
