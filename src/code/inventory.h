/*
 * The functions of a library with their sizes, and how often each was inlined. One that exists only
 * as inlined copies is listed too.
 */
#pragma once

#include "base/interner.h"
#include "code/library.h"

struct inventory_item {
    const char *name;
    const char *symbol; /* Or NULL. */
    const char *module; /* NULL if it has no code of its own. */
    link_addr address;  /* As objdump shows it. */
    uint64_t size;
    uint64_t copies, copied_bytes;   /* Inlined. */
    size_t first_alias, alias_count; /* In the inventory's `aliases`. */
    size_t order;                    /* By module and address. */
};

enum inventory_order {
    INVENTORY_BY_SIZE,
    INVENTORY_BY_NAME,
    INVENTORY_BY_ADDRESS,
    INVENTORY_BY_COPIES
};

/* Zero is an empty inventory. It lives no longer than the library. */
struct inventory {
    VECTOR(struct inventory_item) items;
    string_vector aliases;
    bool knows_inlining; /* False without debug information. */
    bool has_members;    /* Whether the items are from more than one module. */
};

/* Fails if there is no code. */
struct error *inventory_take(struct inventory *inventory, struct library *library,
                             enum inventory_order order);
void inventory_deinit(struct inventory *inventory);
