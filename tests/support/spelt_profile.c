#include "support/spelt_profile.h"

#include "base/text.h"

enum { FUNCTION_SIZE = 0x1000 };

static uint32_t add_function(struct profile *profile, char *spelling)
{
    const char *path = strchr(spelling, '!') ? strsep(&spelling, "!") : "app";
    uint32_t module = profile_add_module(profile, path, ""), number = 0;
    while (number < profile->functions.count &&
           (profile->functions.items[number].module != module ||
            !string_equals(profile->functions.items[number].name, spelling)))
        number++;
    return profile_add_function(
        profile, &(struct profile_function){module, FUNCTION_SIZE * (number + 1), spelling});
}

static uint32_t add_location(struct profile *profile, char *spelling)
{
    uint32_t function = add_function(profile, strsep(&spelling, "/"));
    const struct place *place = profile_place(profile, &(struct place){NULL, "/src/a.c", NULL, 1});
    for (const char *name; (name = strsep(&spelling, "/"));)
        place = profile_place(profile, &(struct place){name, "/src/b.h", place, place->line + 1});
    link_addr address =
        profile->functions.items[function].entry + profile_place_index(profile, place);
    return profile_add_location(profile, &(struct location){function, address, place});
}

uint32_t spelt_profile_add(struct profile *profile, const char *stack, enum stack_end end,
                           uint64_t samples)
{
    CLEANUP(freep) char *copy = string_copy(stack);
    uint32_t node = NO_NODE;
    for (char *rest = copy, *frame; (frame = strsep(&rest, "|"));)
        node = profile_add_node(profile, (struct stack_node){node, add_location(profile, frame)});
    uint32_t thread = profile_add_thread(profile, &(struct profile_thread){10, 11, "main", "app"});
    uint32_t row = profile_add_row(profile, (struct profile_row){thread, node, end});
    struct metric metric = {"samples", "cpu-clock", METRIC_SAMPLED, 999};
    profile_add_cost(profile, row, profile_add_metric(profile, &metric), samples);
    return row;
}
