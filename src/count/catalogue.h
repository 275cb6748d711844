/*
 * The catalogue turns the bytes that ran into the ledger's sites. It names each function when the
 * first of its instructions turns up, and saves its listing, so the profile needs no file again.
 */
#pragma once

#include "code/sources.h"
#include "count/backing.h"
#include "count/generated.h"

struct catalogue {
    struct ledger *ledger;
    struct profile_sink sink;
    struct source_reader *sources; /* Or NULL. */
    struct backings backings;
    struct generated generated;
    VECTOR(struct map) sites; /* By the profile's function: from an address to a site plus one. */
};

void catalogue_init(struct catalogue *catalogue, struct ledger *ledger, struct profile_sink sink,
                    bool with_sources);
void catalogue_deinit(struct catalogue *catalogue);

/* Appends the sites of instructions in a row. Fails only if the sink does. */
struct error *catalogue_add_sites(struct catalogue *catalogue, const struct placement *placement,
                                  struct run_addr start, struct bytes code, id_vector *sites);

/* For messages: `main+0x1c in app`. The caller frees it. */
char *catalogue_spell_place(const struct placement *placement, struct run_addr address);

/* Brings the profile's listings and warnings up to date, for a checkpoint. */
struct error *catalogue_settle(struct catalogue *catalogue);
