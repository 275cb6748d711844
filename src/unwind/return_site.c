/* What comes before a return address: the check on every step that is not certain. */
#include "unwind/unwinder.h"

enum { TAIL_CALL_LIMIT = 3 };

static struct return_site read_site(struct module *module, link_addr address)
{
    enum { DIRECT_LENGTH = 5 };
    const struct image *image = module_image(module);
    struct return_site site = {SITE_NO_CALL};
    /* The end of one call may read as a shorter one: a direct call is the surest, then the longest.
     */
    for (link_addr at = address - 2; address - at <= X86_MAX_LENGTH; at--) {
        struct instruction call;
        if (!x86_decode(image_code_at(image, at), at, &call) || call.flow != FLOW_CALL ||
            instruction_end(&call) != address)
            continue;
        if (!instruction_has_target(&call))
            site = (struct return_site){SITE_INDIRECT_CALL, at};
        else if (call.length == DIRECT_LENGTH && image_code_at(image, call.immediate.value).size)
            return (struct return_site){SITE_DIRECT_CALL, at, call.immediate.value};
    }
    /* Go plants the address of a function's second byte. */
    const struct function *function = site.kind ? NULL : module_function_at(module, address);
    if (function && address - function->entry <= 1 && function->origin != FUNCTION_FILLER)
        site.kind = SITE_PLANTED;
    return site;
}

const struct return_site *unwinder_return_site(struct unwinder *unwinder, link_addr address)
{
    union map_value *known = map_slot(&unwinder->sites, address);
    if (!known->pointer) {
        struct return_site site = read_site(unwinder->module, address);
        known->pointer = arena_copy(&unwinder->arena, &site, sizeof site);
    }
    return known->pointer;
}

/* `wanted` is NULL for a function of another module. `budget` is in instructions. */
static bool may_lead_to(struct module *module, link_addr start, const struct function *wanted,
                        int depth, size_t *budget)
{
    const struct function *function = module_function_at(module, start);
    if (!function || function == wanted || function->origin == FUNCTION_STUB)
        return function;

    struct instruction instruction = {0};
    for (size_t i = 0; depth < TAIL_CALL_LIMIT && i < function->part_count; i++) {
        link_addr at = function->parts[i].start;
        for (; at < function->parts[i].end && *budget; at += instruction.length, --*budget) {
            x86_decode(image_code_at(module_image(module), at), at, &instruction);
            link_addr target = instruction.immediate.value;
            if (instruction_jumps_indirectly(&instruction) ||
                (instruction_has_target(&instruction) && instruction.flow != FLOW_CALL &&
                 !function_contains(function, target) &&
                 may_lead_to(module, target, wanted, depth + 1, budget)))
                return true;
        }
        if (instruction.flow == FLOW_NEXT && !instruction.padding &&
            may_lead_to(module, at, wanted, depth + 1, budget))
            return true;
    }
    return false;
}

bool unwinder_call_may_reach(struct unwinder *caller, const struct return_site *site,
                             struct unwinder *callee, link_addr address)
{
    if (site->kind != SITE_DIRECT_CALL)
        return site->kind == SITE_INDIRECT_CALL;
    const struct function *wanted =
        caller == callee ? module_function_at(callee->module, address) : NULL;
    union map_value *known = map_slot(&caller->reaches, hash_mix(site->target) ^ (uintptr_t)wanted);
    size_t budget = 1 << 14;
    if (!known->id)
        known->id = 1 + may_lead_to(caller->module, site->target, wanted, 0, &budget);
    return known->id - 1;
}
