/* The rows of one module: declared where they are there and true, otherwise inferred. */
#include "unwind/unwinder.h"

#include <stdlib.h>
#include <string.h>

/* How often a function is analysed again for code that only a sample has shown to be code. */
enum { RETRY_LIMIT = 32 };

/* The inferred rules of one function, as a table from addresses. */
struct function_rules {
    range_table table;
    address_vector sampled;
};

struct unwinder *unwinder_create(struct module *module)
{
    struct unwinder *unwinder = memory_zeroed(1, sizeof *unwinder);
    unwinder->module = module;
    unwinder->inference = inference_create(module, true);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&unwinder->inferred, entry));) {
        struct function_rules *rules = entry->value.pointer;
        vector_deinit(&rules->table);
        vector_deinit(&rules->sampled);
    }
    inference_destroy(unwinder->inference);
    map_deinit(&unwinder->rules);
    map_deinit(&unwinder->sites);
    map_deinit(&unwinder->inferred);
    map_deinit(&unwinder->reaches);
    map_deinit(&unwinder->sightings);
    interner_deinit(&unwinder->shared);
    arena_deinit(&unwinder->arena);
    free(unwinder);
}

static const struct row *row_of(struct unwinder *unwinder, const struct facts *facts)
{
    struct row row;
    facts_row(facts, &row);
    return interner_copy(&unwinder->shared, &row, sizeof row);
}

static const struct inferred_rule *rule_of(struct unwinder *unwinder,
                                           const struct inferred_function *function,
                                           const struct inferred *inferred)
{
    struct inferred_rule rule;
    bool undecided = false;
    memset(&rule, 0, sizeof rule);
    rule.is_assumed = inferred->basis == BASIS_ASSUMED;
    rule.refutes_cfi = inferred_faults(function, inferred, &undecided);
    rule.confirms_cfi = inferred->facts && !rule.refutes_cfi && !undecided;
    if (inferred->facts)
        rule.row = row_of(unwinder, inferred->facts);
    const struct facts *facts = inferred->facts ?: inferred->remnant;
    if (facts && facts_anchor(facts, &rule.anchor))
        rule.anchored_row = rule.row ?: row_of(unwinder, facts);
    return interner_copy(&unwinder->shared, &rule, sizeof rule);
}

static void infer_function(struct unwinder *unwinder, const struct function *function,
                           struct function_rules *rules)
{
    CLEANUP(inferred_function_deinit) struct inferred_function result = {0};
    inference_run(unwinder->inference, function, &rules->sampled, &result);
    rules->table.count = 0;
    vector_each (inferred, &result.instructions) {
        if (inferred->basis == BASIS_UNREACHED)
            continue;
        struct range range = {inferred->instruction.address,
                              instruction_end(&inferred->instruction),
                              (uintptr_t)rule_of(unwinder, &result, inferred)};
        struct range *last = rules->table.count ? vector_last(&rules->table) : NULL;
        if (last && last->end == range.start && last->id == range.id)
            last->end = range.end;
        else
            vector_push(&rules->table, range);
    }
    ranges_seal(&rules->table);
}

/* A caller's address is the last byte of its call. */
static link_addr instruction_start(struct unwinder *unwinder, link_addr address)
{
    const struct return_site *site = map_get(&unwinder->sites, address + 1).pointer;
    return site && site->kind >= SITE_DIRECT_CALL ? site->call : address;
}

const struct inferred_rule *unwinder_infer(struct unwinder *unwinder, link_addr address)
{
    static const struct inferred_rule nothing;
    const struct function *function = module_function_at(unwinder->module, address);
    if (!function)
        return &nothing;
    union map_value *known = map_slot(&unwinder->inferred, (uintptr_t)function);
    struct function_rules *rules = known->pointer =
        known->pointer ?: arena_array(&unwinder->arena, struct function_rules, 1);

    const struct range *range = ranges_find(&rules->table, address);
    if (!range && rules->sampled.count < RETRY_LIMIT) {
        vector_push(&rules->sampled, instruction_start(unwinder, address));
        infer_function(unwinder, function, rules);
        range = ranges_find(&rules->table, address);
    }
    return range ? (union map_value){.id = range->id}.pointer : &nothing;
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

static void use_inferred(struct exit_rule *rule, const struct inferred_rule *inferred)
{
    rule->row = inferred->row;
    rule->is_inferred = true;
    rule->is_assumed = inferred->is_assumed;
}

struct exit_rule *unwinder_rule_at(struct unwinder *unwinder, link_addr address)
{
    struct exit_rule *rule = map_get(&unwinder->rules, address).pointer;
    if (rule)
        return rule;
    rule = arena_array(&unwinder->arena, struct exit_rule, 1);
    rule->row = frames_row(module_frames(unwinder->module), address);
    rule->is_root = rule->row ? rule->row->registers[RIP].kind == RULE_UNKNOWN
                              : is_entry_code(unwinder->module, address);
    if (!rule->row && !rule->is_root)
        use_inferred(rule, unwinder_infer(unwinder, address));
    map_slot(&unwinder->rules, address)->pointer = rule;
    return rule;
}

bool unwinder_check(struct unwinder *unwinder, link_addr address)
{
    struct exit_rule *rule = unwinder_rule_at(unwinder, address);
    if (rule->is_inferred || rule->is_checked || rule->is_root)
        return false;
    const struct inferred_rule *inferred = unwinder_infer(unwinder, address);
    rule->is_checked = true;
    rule->is_confirmed = inferred->confirms_cfi || inferred->refutes_cfi;
    if (inferred->refutes_cfi)
        use_inferred(rule, inferred);
    return inferred->refutes_cfi;
}
