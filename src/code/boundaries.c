#include "code/boundaries.h"

#include <sys/param.h>

static struct function *create_function(struct boundaries *boundaries, struct span span,
                                        enum function_origin origin)
{
    struct span *part = arena_new(&boundaries->arena, struct span, span.start, span.end);
    return arena_new(&boundaries->arena, struct function, span.start, part, 1, origin);
}

struct function *boundaries_add(struct boundaries *boundaries, range_table *table, struct span span,
                                enum function_origin origin)
{
    struct function *function = create_function(boundaries, span, origin);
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
            ranges_add(table, span.start, span.end, 0);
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
    vector_each (segment, &boundaries->segments)
        vector_deinit(&segment->functions);
    vector_deinit(&boundaries->segments);
    map_deinit(&boundaries->of_symbols);
    map_deinit(&boundaries->padding);
    map_deinit(&boundaries->stub_slots);
    arena_deinit(&boundaries->arena);
}

/* The gap round an address of code that is not declared. */
static struct span gap_at(const struct boundaries *boundaries, link_addr address)
{
    const range_table *declared = &boundaries->declared;
    const struct region *region = image_region_at(module_image(boundaries->module), address);
    struct span gap = {region->start, region->start + region->bytes.size};
    size_t next = ranges_first_after(declared, address);
    if (next > 0)
        gap.start = MAX(gap.start, declared->items[next - 1].end);
    if (next < declared->count)
        gap.end = MIN(gap.end, declared->items[next].start);
    return gap;
}

/* Jumps to a function's end are common, and should not have all gaps traced. */
static const struct range *find_padding(struct boundaries *boundaries, link_addr address)
{
    struct span gap = gap_at(boundaries, address);
    struct range *range = map_get(&boundaries->padding, gap.start).pointer;
    if (!range &&
        boundaries_skip_padding(module_image(boundaries->module), gap.start, gap.end) >= gap.end) {
        range = arena_new(&boundaries->arena, struct range, gap.start, gap.end,
                          (uintptr_t)create_function(boundaries, gap, FUNCTION_FILLER));
        map_slot(&boundaries->padding, gap.start)->pointer = range;
    }
    return range;
}

static struct segment *segment_at(const struct boundaries *boundaries, link_addr address)
{
    size_t index = vector_lower_bound(&boundaries->segments, span.end, address + 1);
    struct segment *segment =
        index < boundaries->segments.count ? &boundaries->segments.items[index] : NULL;
    return segment && span_contains(segment->span, address) ? segment : NULL;
}

static struct function *declared_function(struct boundaries *boundaries, const struct range *range)
{
    struct span span = {range->start, range->end};
    if (!range->id)
        return create_function(boundaries, span, FUNCTION_FDE);
    union map_value *known = map_slot(&boundaries->of_symbols, range->id);
    if (!known->pointer) {
        const struct symbol *symbol = &module_symbols(boundaries->module)->all.items[range->id / 2];
        boundaries_symbol_span(module_image(boundaries->module), symbol, &span);
        known->pointer = create_function(boundaries, span, FUNCTION_SYMBOL);
    }
    return known->pointer;
}

const struct range *boundaries_find(struct boundaries *boundaries, link_addr address)
{
    const struct range *range = ranges_find(&boundaries->declared, address);
    if (range && (!range->id || range->id % 2))
        ((struct range *)range)->id = (uintptr_t)declared_function(boundaries, range);
    if (range || !image_code_at(module_image(boundaries->module), address).size)
        return range;
    if (!segment_at(boundaries, address) && (range = find_padding(boundaries, address)))
        return range;
    if (!boundaries->gaps_cut)
        boundaries_cut_gaps(boundaries);
    boundaries->gaps_cut = true;
    struct segment *segment = segment_at(boundaries, address);
    if (!segment->functions.count)
        boundaries_trace(boundaries, segment);
    return ranges_find(&segment->functions, address);
}
