/* Between listings and the Code messages that hold them in batches. */
#pragma once

#include "code/listing.h"
#include "formats/native_columns.h"

#include <string.h>

/* Zero is an empty batch. */
struct code_writer {
    Native__Code *message;
    byte_vector code;
    struct interner strings, places, labels;
    size_t size;                                                 /* Roughly that of the message. */
    uint64_t name, symbol, label_address, label_name, place_line; /* For steps. */
};

/* Returns the listing's index in the batch. */
uint32_t code_writer_add(struct code_writer *writer, const struct listing *listing);
/* Completes the message of a batch that is not empty. It lives as long as the writer. */
const Native__Code *code_writer_seal(struct code_writer *writer);
/* Leaves an empty batch. */
void code_writer_deinit(struct code_writer *writer);

struct code_batch;

/* NULL if the frame is malformed. */
struct code_batch *code_batch_create(const struct frame_header *header, const uint8_t *payload);
/* False if there is no such listing, or it is malformed. */
bool code_batch_load(const struct code_batch *batch, uint32_t index, struct listing *listing);
void code_batch_destroy(struct code_batch *batch);
DEFINE_CLEANUP(struct code_batch, code_batch_destroy)

/* What follows is shared by both directions. */

enum { SHAPE_KINDS = REFERENCE_IMMEDIATE + 1, FAR_LINE_SIZE = 1 + sizeof(uint32_t) };

/* Where the line leads if it is a relative jump or call. */
static inline link_addr code_expected_target(const struct listing_line *line)
{
    size_t size = line->bytes.size >= FAR_LINE_SIZE ? sizeof(uint32_t) : 1;
    struct cursor tail = cursor_over(bytes_slice(line->bytes, line->bytes.size - size, size));
    return line->address + line->bytes.size + cursor_signed(&tail, size);
}

/* Adds `sign` times the distance to its label to the last four of a long line's `bytes`. */
static inline void code_shift_tail(const struct listing_line *line, uint8_t *bytes, int sign)
{
    if (line->bytes.size < FAR_LINE_SIZE)
        return;
    uint32_t tail, distance = line->reference.address - (line->address + line->bytes.size);
    uint8_t *at = bytes + line->bytes.size - sizeof tail;
    memcpy(&tail, at, sizeof tail);
    tail += (uint32_t)sign * distance;
    memcpy(at, &tail, sizeof tail);
}
