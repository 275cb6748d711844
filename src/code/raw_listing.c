#include "code/raw_listing.h"

#include "x86/decode.h"

/* With no sections to go by, only a relative field is known to be an address. */
static struct reference reference_in(const struct instruction *instruction)
{
    if (instruction_has_target(instruction))
        return (struct reference){REFERENCE_TARGET, instruction->immediate.value};
    if (instruction->displacement.relative)
        return (struct reference){REFERENCE_DISPLACEMENT, instruction->displacement.value};
    return (struct reference){REFERENCE_NONE};
}

void raw_listing_fill(struct listing *listing, const struct raw_code *code)
{
    struct arena *arena = &listing->arena;
    struct bytes bytes = {arena_copy(arena, code->bytes.data, code->bytes.size), code->bytes.size};
    listing->name = arena_string(arena, code->name);
    listing->module = arena_string(arena, code->module);
    vector_push(&listing->parts, {code->start, bytes});
    struct instruction instruction;
    for (size_t offset = 0; offset < bytes.size; offset += instruction.length) {
        struct listing_line line = {.address = code->start + offset, .kind = LINE_UNKNOWN};
        if (x86_decode(bytes_slice(bytes, offset, SIZE_MAX), line.address, &instruction)) {
            line.kind = LINE_INSTRUCTION;
            line.reference = reference_in(&instruction);
        }
        line.bytes = bytes_slice(bytes, offset, instruction.length);
        vector_push(&listing->lines, line);
    }
}
