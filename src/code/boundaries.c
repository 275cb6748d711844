#include "code/boundaries.h"

struct function *boundaries_add(struct boundaries *boundaries, range_table *table, struct span span,
                                enum function_origin origin)
{
    struct span *part = arena_copy(&boundaries->arena, &span, sizeof span);
    struct function *function =
        arena_new(&boundaries->arena, struct function, span.start, part, 1, origin);
    ranges_add(table, span.start, span.end, (uintptr_t)function);
    return function;
}

/* An FDE counts as far as no symbol or stub claims its code. */
static void add_fdes(struct boundaries *boundaries)
{
    const fde_vector *fdes = frames_all(module_frames(boundaries->module));
    range_table *table = &boundaries->declared;
    vector_reserve(table, fdes->count);
    const range_table *claimed = &(range_table){table->items, table->count};
    link_addr done = 0;
    size_t next = 0;
    vector_each (fde, fdes) {
        struct span span = {fde->start, fde->end};
        /* A signal trampoline's FDE starts a byte early, for unwinders that subtract 1. */
        if (span.start % 16 == 15) {
            const struct row *row = frames_row(module_frames(boundaries->module), span.start);
            span.start += row && row->signal_frame;
        }
        while (next < claimed->count && claimed->items[next].end <= span.start)
            next++;
        if (next < claimed->count && claimed->items[next].start < span.end)
            span.end = claimed->items[next].start;
        if (done <= span.start && span.start < span.end) {
            boundaries_add(boundaries, table, span, FUNCTION_FDE);
            done = span.end;
        }
    }
}

void boundaries_init(struct boundaries *boundaries, struct module *module)
{
    *boundaries = (struct boundaries){.module = module};
    boundaries_add_symbols(boundaries);
    boundaries_add_stubs(boundaries);
    ranges_seal(&boundaries->declared);
    add_fdes(boundaries);
    ranges_seal(&boundaries->declared);
}

void boundaries_deinit(struct boundaries *boundaries)
{
    vector_deinit(&boundaries->declared);
    vector_deinit(&boundaries->traced);
    map_deinit(&boundaries->stub_slots);
    arena_deinit(&boundaries->arena);
}

const struct range *boundaries_find(struct boundaries *boundaries, link_addr address)
{
    const struct range *range = ranges_find(&boundaries->declared, address);
    if (range || !image_code_at(module_image(boundaries->module), address).size)
        return range;
    if (!boundaries->gaps_traced) {
        boundaries->gaps_traced = true;
        boundaries_trace_gaps(boundaries);
        ranges_seal(&boundaries->traced);
    }
    return ranges_find(&boundaries->traced, address);
}
