#include "unwind/unwinder.h"

#include "base/interner.h"
#include "x86/decode.h"

#include <stdlib.h>
#include <string.h>

struct unwinder {
    struct module *module;
    struct map rules;   /* By address. */
    struct map planted; /* By address: 1 for no, 2 for yes. */
    struct interner storage;
};

struct unwinder *unwinder_create(struct module *module)
{
    struct unwinder *unwinder = memory_zeroed(1, sizeof *unwinder);
    unwinder->module = module;
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    map_deinit(&unwinder->rules);
    map_deinit(&unwinder->planted);
    interner_deinit(&unwinder->storage);
    free(unwinder);
}

/*
 * The loader's entry code has no CFI. Some libraries name an ordinary function as their entry, but
 * that returns.
 */
static bool is_entry_code(struct module *module, link_addr address)
{
    const struct image *image = module_image(module);
    const struct function *function = module_function_at(module, address);
    if (!function || function->entry != image->entry)
        return false;
    struct instruction instruction;
    for (link_addr at = function->entry; at < function->parts[0].end; at += instruction.length)
        if (x86_decode(image_code_at(image, at), at, &instruction) &&
            instruction.flow == FLOW_RETURN)
            return false;
    return true;
}

const struct exit_rule *unwinder_rule_at(struct unwinder *unwinder, link_addr address)
{
    union map_value *known = map_slot(&unwinder->rules, address);
    if (!known->pointer) {
        struct exit_rule rule;
        memset(&rule, 0, sizeof rule);
        rule.row = frames_row(module_frames(unwinder->module), address);
        rule.is_root = rule.row ? rule.row->registers[RIP].kind == RULE_UNKNOWN
                                : is_entry_code(unwinder->module, address);
        known->pointer = (void *)interner_copy(&unwinder->storage, &rule, sizeof rule);
    }
    return known->pointer;
}

static bool follows_call(const struct image *image, link_addr address)
{
    for (link_addr at = address - 2; address - at <= X86_MAX_LENGTH; at--) {
        struct instruction instruction;
        if (x86_decode(image_code_at(image, at), at, &instruction) &&
            instruction.flow == FLOW_CALL && instruction_end(&instruction) == address)
            return true;
    }
    return false;
}

static bool is_planted(struct module *module, link_addr address)
{
    if (follows_call(module_image(module), address))
        return false;
    const struct function *function = module_function_at(module, address);
    return function && address - function->entry <= 1 && function->origin != FUNCTION_FILLER;
}

bool unwinder_is_planted(struct unwinder *unwinder, link_addr address)
{
    union map_value *known = map_slot(&unwinder->planted, address);
    if (!known->id)
        known->id = 1 + is_planted(unwinder->module, address);
    return known->id - 1;
}
