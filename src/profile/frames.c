#include "profile/frames.h"

/* What a name means until it comes up inlined, if no function has it or several do. */
enum { NO_ROUTINE = UINT32_MAX };

static uint32_t name_number(struct frames *frames, uint32_t function, const char *name)
{
    uint32_t module = frames->profile->functions.items[function].module;
    uint64_t key[] = {frames->mode == FRAMES_NAMED ? 0 : module, (uintptr_t)name};
    return interner_add(&frames->names, key, sizeof key);
}

void frames_init(struct frames *frames, const struct profile *profile, enum frames_mode mode)
{
    *frames = (struct frames){profile, mode};
    vector_each (function, &profile->functions) {
        uint32_t routine =
            vector_push(&frames->routines,
                        {function->name, &profile->modules.items[function->module], function});
        if (mode == FRAMES_MACHINE)
            continue;
        uint32_t number = name_number(frames, routine, function->name);
        if (number == frames->routine_by_name.count)
            vector_push(&frames->routine_by_name, routine);
        else
            frames->routine_by_name.items[number] = NO_ROUTINE;
    }
}

uint32_t frames_inlined_routine(struct frames *frames, uint32_t host, const char *name)
{
    uint32_t number = name_number(frames, host, name);
    if (number == frames->routine_by_name.count)
        vector_push(&frames->routine_by_name, NO_ROUTINE);
    uint32_t *routine = &frames->routine_by_name.items[number];
    if (*routine == NO_ROUTINE)
        *routine = vector_push(&frames->routines, {name, frames->routines.items[host].module});
    return *routine;
}

static void reverse(frame_vector *frames)
{
    for (size_t low = 0, high = frames->count - 1; low < high; low++, high--) {
        struct frame kept = frames->items[low];
        frames->items[low] = frames->items[high];
        frames->items[high] = kept;
    }
}

void frames_at(struct frames *frames, uint32_t location, frame_vector *out)
{
    uint32_t host = frames->profile->locations.items[location].function;
    const struct place *place = frames->profile->locations.items[location].place;
    out->count = 0;
    if (frames->mode != FRAMES_MACHINE)
        for (; place && place->function; place = place->caller)
            vector_push(out, {frames_inlined_routine(frames, host, place->function), place});
    if (frames->mode == FRAMES_NAMED)
        host = frames_inlined_routine(frames, host, frames->routines.items[host].name);
    vector_push(out, {host, place});
    reverse(out);
}

void frames_deinit(struct frames *frames)
{
    vector_deinit(&frames->routines);
    interner_deinit(&frames->names);
    vector_deinit(&frames->routine_by_name);
}
