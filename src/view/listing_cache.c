#include "view/listing_cache.h"

#include "x86/decode.h"

#include <stdlib.h>

enum { SLOT_BITS = 14, LONGEST_TEXT = 46 };

struct slot {
    uint64_t key[2];
    uint8_t mnemonic_length, length; /* The length is 0 in an empty slot. */
    char text[LONGEST_TEXT];
};

struct listing_cache {
    struct slot slots[1 << SLOT_BITS];
};

struct listing_cache *listing_cache_create(void)
{
    /* Aligned, each slot is one line of the processor's cache. */
    struct listing_cache *cache = allocated(aligned_alloc(sizeof(struct slot), sizeof *cache));
    return memset(cache, 0, sizeof *cache);
}

void listing_cache_destroy(struct listing_cache *cache)
{
    free(cache);
}

/* The bytes of a call or jump without prefixes that come before its distance; else 0. */
static size_t opcode_size(struct bytes code)
{
    enum { CALL = 0xe8, JUMP = 0xe9, ESCAPE = 0x0f };
    if (code.size == 1 + sizeof(int8_t) || code.data[0] == CALL || code.data[0] == JUMP)
        return 1;
    return code.data[0] == ESCAPE ? 2 : 0;
}

/* How many of a line's first bytes decide its text, but for a target's name. 0 if they do not. */
static size_t key_size(const struct listing_line *line, const char *operand_name)
{
    if (line->kind != LINE_INSTRUCTION)
        return 0;
    if (line->reference.kind == REFERENCE_TARGET)
        return operand_name ? opcode_size(line->bytes) : 0;
    /* An instruction with an address in it seldom comes again. */
    return line->reference.kind || line->bytes.size > X86_MAX_LENGTH ? 0 : line->bytes.size;
}

size_t listing_cache_print(const struct listing_options *options, const struct listing *listing,
                           const struct listing_line *line, const char *operand_name,
                           struct text *out)
{
    size_t size = options->cache ? key_size(line, operand_name) : 0;
    if (!size)
        return listing_print_line(listing, line, options->syntax, operand_name, out);

    /* No instruction is the start of another, so zeros may stand for the missing bytes. */
    uint64_t key[2] = {0};
    for (size_t i = 0; i < size; i++)
        key[i / 8] |= (uint64_t)line->bytes.data[i] << i % 8 * 8;
    static const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    struct slot *slot =
        &options->cache->slots[(key[0] + key[1]) * golden_ratio >> (64 - SLOT_BITS)];
    if (slot->length && slot->key[0] == key[0] && slot->key[1] == key[1]) {
        text_add_bytes(out, slot->text, slot->length);
        if (operand_name)
            text_add(out, operand_name);
        return slot->mnemonic_length;
    }

    size_t start = out->length;
    size_t mnemonic_length = listing_print_line(listing, line, options->syntax, operand_name, out);
    size_t length = operand_name ? mnemonic_length + 1 : out->length - start;
    if (length <= LONGEST_TEXT) {
        *slot = (struct slot){{key[0], key[1]}, mnemonic_length, length};
        memcpy(slot->text, out->chars + start, length);
    }
    return mnemonic_length;
}
