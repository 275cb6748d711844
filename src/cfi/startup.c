#include "cfi/startup.h"

#include "base/text.h"
#include "x86/decode.h"

struct walk {
    struct module *module;
    function_vector found;
    struct map seen;
};

static void consider(struct walk *walk, link_addr address)
{
    if (frames_covering(module_frames(walk->module), address))
        return;
    const struct function *function = module_function_at(walk->module, address);
    if (function && function->origin == FUNCTION_FLOW &&
        !map_slot(&walk->seen, function->entry)->id++)
        vector_push(&walk->found, function);
}

static void consider_region(struct walk *walk, const struct region *region)
{
    if (string_equals(region->name, ".init") || string_equals(region->name, ".fini"))
        consider(walk, region->start);
    if (!string_equals(region->name, ".init_array") && !string_equals(region->name, ".fini_array"))
        return;
    link_addr target;
    for (size_t offset = 0; offset < region->bytes.size; offset += sizeof target)
        if (pointers_target(module_pointers(walk->module), module_image(walk->module),
                            region->start + offset, &target))
            consider(walk, target);
}

static void consider_targets(struct walk *walk, struct span code)
{
    struct instruction instruction;
    for (link_addr at = code.start; at < code.end; at = instruction_end(&instruction))
        if (x86_decode(image_code_at(module_image(walk->module), at), at, &instruction) &&
            instruction_has_target(&instruction))
            consider(walk, instruction.immediate.value);
}

void startup_find(struct module *module, address_vector *entries)
{
    struct walk walk = {module};
    vector_each (region, &module_image(module)->regions)
        consider_region(&walk, region);
    for (size_t i = 0; i < walk.found.count; i++) {
        vector_push(entries, walk.found.items[i]->entry);
        consider_targets(&walk, walk.found.items[i]->parts[0]);
    }
    addresses_sort_unique(entries);
    vector_deinit(&walk.found);
    map_deinit(&walk.seen);
}

const char *startup_excuse(const address_vector *entries, const struct function *function)
{
    if (function->origin == FUNCTION_STUB)
        return "the linker wrote this stub";
    return addresses_contain(entries, function->entry)
               ? "this is start-up code that every link adds"
               : NULL;
}
