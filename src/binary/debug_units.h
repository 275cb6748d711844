/* The indexes behind debug.h: units by address, and each unit's scopes. Private to this folder. */
#pragma once

#include "base/interner.h"
#include "base/ranges.h"
#include "binary/debug.h"

#include <elfutils/libdw.h>

struct scope {
    Dwarf_Die die;
    const struct scope *parent;
    struct unit *unit;
    const struct place *call; /* Where a copy was inlined, once it was asked for. */
};

typedef VECTOR(struct scope *) unit_scopes;

struct unit {
    Dwarf_Die die; /* With split DWARF, the skeleton, which has the lines. */
    bool indexed;
    unit_scopes scopes; /* Each after its parent. */
    unit_scopes without_code;
    range_table scope_ranges; /* To indexes in `scopes`. */
};

struct debug {
    struct image *image;
    VECTOR(struct unit) units;
    range_table unit_ranges; /* To indexes in `units`. */
    struct interner strings, places;
    struct map names, full_names; /* By the address of a function's declaration. */
    struct map paths;             /* By the address of libdw's file name. */
    struct arena arena;
};

/* The unit that covers an address, indexed. Or NULL. */
struct unit *debug_unit_at(struct debug *debug, link_addr address);

/* Fills the unit's scopes, unless that is done. */
void debug_unit_index(struct debug *debug, struct unit *unit);

/* Warns of libdw's last error. */
void debug_note_damage(struct debug *debug);

/* libdw's name of a file of the unit, made as full as can be. */
const char *debug_full_path(struct debug *debug, struct unit *unit, const char *name);
