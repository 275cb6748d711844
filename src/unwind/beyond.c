#include "unwind/beyond.h"

#include "base/clock.h"
#include "base/hash.h"

#include <string.h>

enum {
    LIVE_CHUNK = 32 << 10,
    LIVE_LIMIT = 64 << 20,
    SIGHTING_LIMIT = 1 << 12,
    SIGHTING_FRAME_LIMIT = 64,
    CONVINCING_LOOKS = 3,
};

/* The callers that were seen beyond the copy, for one function at one place on a stack. */
struct sighting {
    uint64_t last_look; /* Its time. */
    unsigned looks;     /* Samples that wait together are read together, and count as one look. */
    bool has_varied;
    size_t frame_count;
    struct walk_frame frames[];
};

void stack_deinit(struct stack *stack)
{
    vector_deinit(&stack->live);
}

static uint64_t copy_end(const struct stack *stack)
{
    return stack->sample->stack_start.value + stack->sample->stack.size;
}

bool stack_read_copy(const struct stack *stack, uint64_t address, uint64_t *value)
{
    const struct walk_sample *sample = stack->sample;
    struct bytes word =
        bytes_slice(sample->stack, address - sample->stack_start.value, sizeof *value);
    return word.size == sizeof *value && memcpy(value, word.data, sizeof *value);
}

/* The first read takes the overlap with it, so that both are of one moment. */
static void read_more(struct stack *stack, size_t wanted)
{
    const struct walk_space *space = stack->space;
    uint64_t witness = stack->witnesses[0] - sizeof witness;
    struct bytes overlap = {0};
    if (!stack->is_compared && stack->witnesses[0])
        overlap =
            bytes_slice(stack->sample->stack, witness - stack->sample->stack_start.value, SIZE_MAX);
    size_t size = overlap.size + wanted - stack->live.count + LIVE_CHUNK;
    vector_reserve(&stack->live, size);
    uint8_t *buffer = stack->live.items + stack->live.count;
    struct run_addr from = {copy_end(stack) + stack->live.count - overlap.size};
    size_t got = space->read_live(space->context, from, buffer, size);

    stack->live_ended = got < size;
    stack->is_compared = true;
    if (got <= overlap.size)
        return;
    stack->overlap_matches |= overlap.size && memcmp(buffer, overlap.data, overlap.size) == 0;
    memmove(buffer, buffer + overlap.size, got - overlap.size);
    stack->live.count += got - overlap.size;
}

bool stack_read(void *context, uint64_t address, uint64_t *value)
{
    struct stack *stack = context;
    uint64_t offset = address - copy_end(stack);
    if (stack_read_copy(stack, address, value))
        return true;
    if (!stack->space->read_live || offset >= LIVE_LIMIT)
        return false;
    if (offset + sizeof *value > stack->live.count && !stack->live_ended)
        read_more(stack, offset + sizeof *value);
    if (!stack->went_beyond)
        stack->first_beyond = address;
    stack->went_beyond = true;
    return offset + sizeof *value <= stack->live.count &&
           memcpy(value, stack->live.items + offset, sizeof *value);
}

void stack_add_witness(struct stack *stack, uint64_t rsp)
{
    if (stack->went_beyond)
        return;
    memmove(stack->witnesses, stack->witnesses + 1, (WITNESS_COUNT - 1) * sizeof *stack->witnesses);
    stack->witnesses[WITNESS_COUNT - 1] = rsp;
}

static bool is_same(const struct sighting *sighting, const struct walk_frame *frames, size_t count)
{
    for (size_t i = 0; i < count && count == sighting->frame_count; i++)
        if (frames[i].owner != sighting->frames[i].owner ||
            frames[i].address != sighting->frames[i].address)
            return false;
    return count == sighting->frame_count;
}

static struct sighting *remember(struct unwinder *unwinder, uint64_t key, uint64_t sampled,
                                 const struct walk_frame *frames, size_t count)
{
    struct sighting *sighting = map_get(&unwinder->sightings, key).pointer;
    if (sighting) {
        sighting->has_varied |= !is_same(sighting, frames, count);
    } else if (count <= SIGHTING_FRAME_LIMIT && unwinder->sightings.count < SIGHTING_LIMIT) {
        sighting = arena_get(&unwinder->arena, 1, sizeof *sighting + count * sizeof *frames);

        sighting->frame_count = count;
        memcpy(sighting->frames, frames, count * sizeof *frames);
        map_slot(&unwinder->sightings, key)->pointer = sighting;
    }
    if (sighting && sighting->last_look < sampled) {
        sighting->last_look = clock_now(CLOCK_MONOTONIC);
        sighting->looks++;
    }
    return sighting;
}

enum stack_end stack_settle(struct stack *stack, const struct crossing *crossing,
                            enum stack_end end, walk_frames *frames)
{
    if (!crossing->unwinder || (end == STACK_TOO_DEEP && stack->overlap_matches))
        return end;
    struct unwinder *unwinder = crossing->unwinder;
    const struct function *function = module_function_at(unwinder->module, crossing->address);
    uint64_t key = hash_mix(stack->first_beyond) ^ (uintptr_t)function;
    size_t first = crossing->frame_count;

    if (end == STACK_COMPLETE && first < frames->count) {
        if (stack->overlap_matches)
            return end;
        const struct sighting *sighting = remember(unwinder, key, stack->sample->time,
                                                   frames->items + first, frames->count - first);
        if (sighting && !sighting->has_varied && sighting->looks >= CONVINCING_LOOKS)
            return end;
    } else {
        /* The process has moved on, or is gone. */
        const struct sighting *sighting = map_get(&unwinder->sightings, key).pointer;
        frames->count = first;
        if (!sighting)
            return STACK_BEYOND_COPY;
        for (size_t i = 0; i < sighting->frame_count; i++)
            vector_push(frames, sighting->frames[i]);
    }
    frames->items[first].guessed = true;
    return STACK_COMPLETE;
}
