/*
 * Which function each byte of a module's code belongs to. Private to this folder.
 *
 * What the file declares is read at once. The gaps between are traced only when an address in one
 * is asked for, since that means searching all the code for calls into them.
 */
#pragma once

#include "base/ranges.h"
#include "code/module.h"

/* Undeclared code, from one known entry to the next. */
struct segment {
    struct span span;
    bool is_entered;       /* Its start is such an entry, and not just the start of a gap. */
    range_table functions; /* Empty until it is traced. */
};

/*
 * Few of the functions of a large library are ever asked for. Until one is, the id of its range is
 * 0 for an FDE, or the odd number of boundaries_symbol_id; boundaries_find then creates it.
 */
static inline uint64_t boundaries_symbol_id(size_t symbol_index)
{
    return 2 * symbol_index + 1;
}

struct boundaries {
    struct module *module;
    range_table declared; /* To functions. */
    VECTOR(struct segment) segments;
    bool gaps_cut;
    struct map padding;    /* From the start of a gap that holds nothing else to its range. */
    struct map of_symbols; /* From a symbol's id to its function, which may have several ranges. */
    struct map stub_slots; /* From a stub's entry to the GOT slot that it jumps through. */
    struct arena arena;
};

void boundaries_init(struct boundaries *boundaries, struct module *module);
void boundaries_deinit(struct boundaries *boundaries);

/* The stretch of one function that holds `address`; NULL only if there is no code. */
const struct range *boundaries_find(struct boundaries *boundaries, link_addr address);

static inline struct function *range_function(const struct range *range)
{
    return (union map_value){.id = range->id}.pointer;
}

/* Creates a function of one part, and adds it to `table`. */
struct function *boundaries_add(struct boundaries *boundaries, range_table *table, struct span span,
                                enum function_origin origin);

/* The code of a symbol. False if it has none, or no size. */
bool boundaries_symbol_span(const struct image *image, const struct symbol *symbol,
                            struct span *span);

/* The steps, each in a file of its own. */
void boundaries_add_symbols(struct boundaries *boundaries);
void boundaries_add_stubs(struct boundaries *boundaries);
void boundaries_cut_gaps(struct boundaries *boundaries);
void boundaries_trace(struct boundaries *boundaries, struct segment *segment);

/* The first address from `at` on that is no padding, or `end`. */
link_addr boundaries_skip_padding(const struct image *image, link_addr at, link_addr end);
