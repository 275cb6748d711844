/*
 * Code that no file vouches for: generated, patched, or from a file that is gone. All that is known
 * of it is the bytes that ran, so each page of it is taken for one function, and its addresses are
 * those of the run. An instruction is known by its address and its bytes. When one overlaps another
 * that has run, the page gets a new version for it, which is a function of its own.
 */
#pragma once

#include "count/ledger.h"

struct generated_page {
    uint32_t version_count;
    struct generated_version *latest;
};

/* Zero, but for the ledger, is none. */
struct generated {
    struct ledger *ledger;
    struct interner page_keys, instruction_keys;
    VECTOR(struct generated_page) pages; /* By key. */
    id_vector sites;                     /* By key. */
    VECTOR(struct generated_version *) versions, unsaved;
};

/* Appends the sites of instructions in a row. `path` is the profile's own string. */
void generated_add_sites(struct generated *generated, const char *path, struct run_addr start,
                         struct bytes code, id_vector *sites);

/* Saves the listings of the functions that have grown. */
struct error *generated_save(struct generated *generated, struct profile_sink sink);

void generated_deinit(struct generated *generated);
