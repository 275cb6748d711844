/*
 * Code that no file vouches for: generated, patched, or from a file that is gone. All that is known
 * of it is the bytes that ran, so each page of it is taken for one function, and its addresses are
 * those of the run. When other bytes run where some have run before, the page gets a new version,
 * which is a function of its own.
 */
#pragma once

#include "count/ledger.h"

/* Zero, but for the ledger, is none. */
struct generated {
    struct ledger *ledger;
    struct interner page_keys, piece_keys;
    VECTOR(struct generated_page *) pages;
    VECTOR(struct generated_version *) piece_versions, versions, unsaved;
};

/* Appends the sites of instructions in a row. `path` is the profile's own string. */
void generated_add_sites(struct generated *generated, const char *path, struct run_addr start,
                         struct bytes code, id_vector *sites);

/* Saves the listings of the functions that have grown. */
struct error *generated_save(struct generated *generated, struct profile_sink sink);

void generated_deinit(struct generated *generated);
