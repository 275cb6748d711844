/*
 * Functions in the code that neither a sized symbol nor an FDE covers, which is nearly always
 * hand-written assembly.
 *
 * First the entries are gathered: symbols without a size, targets of calls, and addresses that data
 * or declared code takes. Then each gap is swept. A function runs from its start until nothing that
 * it jumps to lies further on, and never past an entry. So a symbol without a size names its own
 * code alone, and not the nameless functions after it.
 */
#include "code/boundaries.h"
#include "x86/decode.h"

struct tracer {
    struct boundaries *boundaries;
    const struct image *image;
    range_table gaps; /* Those that hold more than padding. */
    address_vector entries;
    uint64_t stretch; /* The one that is being read. */
};

/* A search of all the code of a large library need not leave it all resident. */
static void pass_by(struct tracer *tracer, link_addr address)
{
    enum { STRETCH_SIZE = 8 << 20 };
    if (address / STRETCH_SIZE != tracer->stretch)
        image_release_pages(tracer->image);
    tracer->stretch = address / STRETCH_SIZE;
}

static struct instruction decode_before(const struct image *image, link_addr at, link_addr end,
                                        bool *known)
{
    struct instruction instruction;
    *known = x86_decode(bytes_slice(image_code_at(image, at), 0, end - at), at, &instruction);
    return instruction;
}

static link_addr skip_padding(const struct image *image, link_addr at, link_addr end)
{
    while (at < end) {
        bool known;
        struct instruction instruction = decode_before(image, at, end, &known);
        struct bytes code = image_code_at(image, at);
        /* Zeros pad too, but a lone one is the first byte of an add. */
        size_t zeros = 0;
        while (at + zeros < end && !code.data[zeros])
            zeros++;
        if (zeros > 1 || at + zeros == end)
            at += zeros;
        else if (instruction.padding)
            at += instruction.length;
        else
            break;
    }
    return at;
}

static void add_function(struct tracer *tracer, link_addr start, link_addr end,
                         enum function_origin origin)
{
    if (start >= end)
        return;
    struct function *function = boundaries_add(tracer->boundaries, &tracer->boundaries->traced,
                                               (struct span){start, end}, origin);
    function->is_called = origin != FUNCTION_FILLER && addresses_contain(&tracer->entries, start);
}

bool boundaries_is_padding(const struct image *image, struct span gap)
{
    return skip_padding(image, gap.start, gap.end) >= gap.end;
}

static void add_gap(struct tracer *tracer, link_addr start, link_addr end)
{
    pass_by(tracer, start);
    if (!boundaries_is_padding(tracer->image, (struct span){start, end}))
        ranges_add(&tracer->gaps, start, end, 0);
}

static void find_gaps(struct tracer *tracer)
{
    const range_table *declared = &tracer->boundaries->declared;
    vector_each (region, &tracer->image->regions) {
        link_addr at = region->start, end = at + (region->executable ? region->bytes.size : 0);
        for (size_t i = ranges_first_after(declared, at);
             i < declared->count && declared->items[i].start < end; i++) {
            add_gap(tracer, at, declared->items[i].start);
            at = declared->items[i].end;
        }
        add_gap(tracer, at, end);
    }
}

static void add_entry(struct tracer *tracer, link_addr address)
{
    if (ranges_find(&tracer->gaps, address))
        vector_push(&tracer->entries, address);
}

/* Whether some bytes look like a call, jump or lea into a gap. Far quicker than decoding. */
static bool may_refer_to_gap(const struct tracer *tracer, const struct range *range)
{
    enum { CALL = 0xe8, JUMP = 0xe9, LEA = 0x8d, OPERAND_MASK = 0xc7, RIP_RELATIVE = 0x05 };
    const uint8_t *code = image_code_at(tracer->image, range->start).data;
    size_t size = range->end - range->start;
    for (size_t i = 1; i + sizeof(int32_t) <= size; i++) {
        uint8_t before = code[i - 1];
        if (before != CALL && before != JUMP &&
            !(i > 1 && code[i - 2] == LEA && (before & OPERAND_MASK) == RIP_RELATIVE))
            continue;
        struct cursor cursor = cursor_over((struct bytes){code + i, sizeof(int32_t)});
        link_addr next = range->start + i + sizeof(int32_t);
        if (ranges_find(&tracer->gaps, next + cursor_signed(&cursor, sizeof(int32_t))))
            return true;
    }
    return false;
}

/*
 * Within a gap only calls count: there a lea may take a label or a table, and a jump may stay in
 * its function.
 */
static void add_entries_from_code(struct tracer *tracer, const struct range *range, bool declared)
{
    bool known, fixed = tracer->image->kind == IMAGE_FIXED;
    pass_by(tracer, range->start);
    if (declared && !fixed && !may_refer_to_gap(tracer, range))
        return;
    for (link_addr at = range->start; at < range->end;) {
        struct instruction instruction = decode_before(tracer->image, at, range->end, &known);
        at += instruction.length;
        bool takes_immediate = instruction_has_target(&instruction)
                                   ? declared || instruction.flow == FLOW_CALL
                                   : declared && fixed && instruction.immediate.value % 16 == 0;
        if (takes_immediate && instruction.immediate.value != at)
            add_entry(tracer, instruction.immediate.value);
        if (declared && instruction.takes_address && instruction.displacement.relative)
            add_entry(tracer, instruction.displacement.value);
    }
}

static void find_entries(struct tracer *tracer)
{
    struct module *module = tracer->boundaries->module;
    add_entry(tracer, tracer->image->entry);
    vector_each (symbol, &module_symbols(module)->all)
        if (symbol->kind != SYMBOL_LABEL || !symbol->unit)
            add_entry(tracer, symbol->address);
    /* Labels in jump tables are pointers too, but unlike functions they are seldom aligned. */
    vector_each (pointer, &module_pointers(module)->inner)
        if (pointer->target % 16 == 0)
            add_entry(tracer, pointer->target);
    vector_each (range, &tracer->boundaries->declared)
        add_entries_from_code(tracer, range, true);
    vector_each (gap, &tracer->gaps)
        add_entries_from_code(tracer, gap, false);
    addresses_sort_unique(&tracer->entries);
}

/* What one sweep found: code up to `end`, and the lowest address that it jumps to. */
struct sweep {
    link_addr end, lowest_target;
};

static struct sweep sweep(const struct tracer *tracer, link_addr start, link_addr limit)
{
    struct sweep found = {start, start};
    link_addr reach = start;
    for (link_addr at = start; at < limit;) {
        bool known;
        struct instruction instruction = decode_before(tracer->image, at, limit, &known);
        link_addr target = instruction.immediate.value;
        at += instruction.length;
        if (!instruction.padding || found.end == start)
            found.end = at;
        if (instruction_has_target(&instruction) && instruction.flow != FLOW_CALL) {
            reach = target > reach && target < limit ? target : reach;
            found.lowest_target = target < found.lowest_target ? target : found.lowest_target;
        }
        /* A computed jump may lead anywhere up to the limit. */
        if (instruction_jumps_indirectly(&instruction) && !instruction.displacement.relative)
            reach = limit;
        if (!instruction_falls_through(&instruction) && (known || instruction.length == 1) &&
            at > reach)
            break;
    }
    return found;
}

/* Code that nothing is known to enter, and that jumps back into a function, is part of it. */
static link_addr function_end(const struct tracer *tracer, link_addr start, link_addr limit)
{
    link_addr end = sweep(tracer, start, limit).end;
    for (link_addr next; (next = skip_padding(tracer->image, end, limit)) < limit;) {
        struct sweep more = sweep(tracer, next, limit);
        if (more.lowest_target <= start || more.lowest_target >= end)
            break;
        end = more.end;
    }
    return end;
}

/*
 * Assembly keeps tables amid its code, and takes their addresses as it takes those of functions.
 * Data that is read as code soon turns to nonsense, also past a byte that happens to be a return.
 */
static bool looks_like_code(const struct tracer *tracer, link_addr start, link_addr limit)
{
    enum { ENOUGH = 24 };
    link_addr at = start;
    for (int count = 0; count < ENOUGH && at < limit; count++) {
        bool known;
        struct instruction instruction = decode_before(tracer->image, at, limit, &known);
        at += instruction.length;
        if (instruction.is_outlandish || (!known && instruction.length == 1) ||
            (instruction_has_target(&instruction) && tracer->image->kind != IMAGE_OBJECT &&
             !image_code_at(tracer->image, instruction.immediate.value).size))
            return false;
        if (!instruction_falls_through(&instruction) &&
            (instruction_jumps_indirectly(&instruction) || at % 16 == 0 ||
             skip_padding(tracer->image, at, limit) > at))
            return true;
    }
    return true;
}

/* The end of the function that DWARF has at `start`, or 0. */
static link_addr dwarf_function_end(const struct tracer *tracer, link_addr start)
{
    struct module *module = tracer->boundaries->module;
    const struct scope *scope =
        module_symbols(module)->stripped ? debug_scope_at(module_debug(module), start) : NULL;
    CLEANUP(vector_deinit) span_vector spans = {0};
    if (scope)
        debug_scope_spans(module_debug(module), scope_host(scope), &spans);
    vector_each (span, &spans)
        if (span->start == start)
            return span->end;
    return 0;
}

/* Adds the function or filler at `start`, and returns its end. */
static link_addr add_next(struct tracer *tracer, link_addr start, link_addr gap_end)
{
    size_t next = addresses_below(&tracer->entries, start + 1);
    link_addr limit = next < tracer->entries.count && tracer->entries.items[next] < gap_end
                          ? tracer->entries.items[next]
                          : gap_end;
    const struct symbol *symbol = symbols_at(module_symbols(tracer->boundaries->module), start);
    bool is_entry = next && tracer->entries.items[next - 1] == start;

    enum function_origin origin = FUNCTION_FILLER;
    link_addr end = is_entry ? start : skip_padding(tracer->image, start, limit);
    if (symbol && symbol->kind == SYMBOL_DATA) {
        end = symbol->size && symbol->size < limit - start ? start + symbol->size : limit;
    } else if (end == start && (end = dwarf_function_end(tracer, start))) {
        origin = FUNCTION_DWARF;
        end = end < gap_end ? end : gap_end;
    } else if (!end && !(symbol && (symbol->kind == SYMBOL_FUNCTION || !symbol->unit)) &&
               !looks_like_code(tracer, start, limit)) {
        end = limit;
    } else if (!end) {
        origin = FUNCTION_FLOW;
        end = function_end(tracer, start, limit);
    }
    add_function(tracer, start, end, origin);
    return end;
}

void boundaries_trace_gaps(struct boundaries *boundaries)
{
    struct tracer tracer = {boundaries, module_image(boundaries->module)};
    find_gaps(&tracer);
    ranges_seal(&tracer.gaps);
    if (tracer.gaps.count)
        find_entries(&tracer);
    vector_each (gap, &tracer.gaps)
        for (link_addr at = gap->start; at < gap->end;)
            at = add_next(&tracer, at, gap->end);
    vector_deinit(&tracer.gaps);
    vector_deinit(&tracer.entries);
}
