/*
 * The stack of one sample, and what lies beyond its copy. Private to this folder.
 *
 * The rest of the stack can only be read from the live process, some milliseconds late. It is
 * believed in two cases. One is that the end of the copy, with several return addresses in it, is
 * still the same there. The other is that the frames found have been the same at every look, two
 * of which were before the sample was taken. Anything else is a guess: callers that this function
 * did have at this place on the stack, though at another moment.
 */
#pragma once

#include "unwind/unwinder.h"

enum { WITNESS_COUNT = 3 };

/* Zero but for the first two members is a stack of which only the copy has been read. */
struct stack {
    const struct walk_space *space;
    const struct walk_sample *sample;
    VECTOR(uint8_t) live; /* From the end of the copy. */
    bool live_ended;
    bool went_beyond; /* A read has used `live`. */
    uint64_t
        first_beyond; /* Its address, which is the same whatever size that frame has grown to. */
    /* The latest stack pointers of callers within the copy, oldest first. */
    uint64_t witnesses[WITNESS_COUNT];
    bool is_compared, overlap_matches;
};

void stack_deinit(struct stack *stack);

/* A machine's `read`. */
bool stack_read(void *context, uint64_t address, uint64_t *value);
bool stack_read_copy(const struct stack *stack, uint64_t address, uint64_t *value);

/* Tells of a caller's stack pointer, which has a return address below it. */
void stack_add_witness(struct stack *stack, uint64_t rsp);

/* The frame whose callers lie beyond the copy. */
struct crossing {
    struct unwinder *unwinder; /* NULL if the walk has not left the copy. */
    link_addr address;
    size_t frame_count; /* With that frame. */
};

/* Judges the frames beyond the crossing, and marks, replaces or drops them. */
enum stack_end stack_settle(struct stack *stack, const struct crossing *crossing,
                            enum stack_end end, walk_frames *frames);
