/*
 * Cutting a segment into functions. A function runs from its start until nothing that it jumps to
 * lies further on. So a symbol without a size names its own code alone, and not the nameless
 * functions after it.
 */
#include "code/boundaries.h"
#include "x86/decode.h"

struct tracer {
    struct boundaries *boundaries;
    const struct image *image;
    struct segment *segment;
};

static struct instruction decode_before(const struct image *image, link_addr at, link_addr end,
                                        bool *known)
{
    struct instruction instruction;
    *known = x86_decode(bytes_slice(image_code_at(image, at), 0, end - at), at, &instruction);
    return instruction;
}

link_addr boundaries_skip_padding(const struct image *image, link_addr at, link_addr end)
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
    for (link_addr next; (next = boundaries_skip_padding(tracer->image, end, limit)) < limit;) {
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
             boundaries_skip_padding(tracer->image, at, limit) > at))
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

static enum function_origin measure(const struct tracer *tracer, link_addr start, link_addr *end)
{
    link_addr limit = tracer->segment->span.end;
    const struct symbol *symbol = symbols_at(module_symbols(tracer->boundaries->module), start);
    if (symbol && symbol->kind == SYMBOL_DATA) {
        *end = symbol->size && symbol->size < limit - start ? start + symbol->size : limit;
        return FUNCTION_FILLER;
    }
    bool is_entry = tracer->segment->is_entered && start == tracer->segment->span.start;
    if (!is_entry && (*end = boundaries_skip_padding(tracer->image, start, limit)) > start)
        return FUNCTION_FILLER;
    if ((*end = dwarf_function_end(tracer, start))) {
        *end = *end < limit ? *end : limit;
        return FUNCTION_DWARF;
    }
    bool is_code = (symbol && (symbol->kind == SYMBOL_FUNCTION || !symbol->unit)) ||
                   looks_like_code(tracer, start, limit);
    *end = is_code ? function_end(tracer, start, limit) : limit;
    return is_code ? FUNCTION_FLOW : FUNCTION_FILLER;
}

void boundaries_trace(struct boundaries *boundaries, struct segment *segment)
{
    struct tracer tracer = {boundaries, module_image(boundaries->module), segment};
    for (struct span span = {segment->span.start}; span.start < segment->span.end;
         span.start = span.end) {
        enum function_origin origin = measure(&tracer, span.start, &span.end);
        struct function *function = boundaries_add(boundaries, &segment->functions, span, origin);
        function->is_called =
            origin != FUNCTION_FILLER && segment->is_entered && span.start == segment->span.start;
    }
}
