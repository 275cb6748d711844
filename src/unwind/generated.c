#include "unwind/generated.h"

#include "base/hash.h"
#include "x86/effects.h"

#include <stdlib.h>

enum {
    INSTRUCTION_BUDGET = 4096,
    FINGERPRINT_SIZE = 32,
    RULE_LIMIT = 1 << 18,
    WORD = sizeof(uint64_t),
};

/* One way onward. rsp is now what `rule.base` was at the start, plus `depth`. */
struct path {
    uint64_t address;
    int64_t depth;
    struct generated_rule rule;
    bool is_under_way; /* It has passed a branch, a call or a use of rbp. */
};

enum verdict { GOES_ON, DEAD_END, AT_RETURN_ADDRESS };

static bool fits(int64_t offset)
{
    return offset > INT16_MIN / 2 && offset < INT16_MAX / 2;
}

static enum verdict restore_rbp(struct path *path)
{
    if (path->rule.base == NO_REGISTER || path->rule.saves_rbp)
        return DEAD_END;
    path->rule.saves_rbp = true;
    path->rule.rbp_offset = path->depth;
    path->depth += WORD;
    /* What the runtime does next, such as dropping arguments, does not move the return address. */
    return path->rule.base == RBP && path->depth == WORD ? AT_RETURN_ADDRESS : GOES_ON;
}

static void take_rsp_from_rbp(struct path *path, int64_t offset)
{
    path->rule.base = path->rule.saves_rbp ? NO_REGISTER : RBP;
    path->rule.crosses_call = false;
    path->depth = offset;
}

static void change_rsp(struct path *path, const struct effects *effects)
{
    const struct operand *source = &effects->source;
    enum operation operation = effects->operation;
    bool is_constant = source->kind == OPERAND_IMMEDIATE && fits(source->value);
    bool is_sum = operation == OPERATION_ADDRESS && source->kind == OPERAND_MEMORY &&
                  source->index == NO_REGISTER && fits(source->value);
    if (operation == OPERATION_MOVE && operand_is_reg(source, RBP))
        take_rsp_from_rbp(path, 0);
    else if (is_sum && source->reg == RBP)
        take_rsp_from_rbp(path, source->value);
    else if ((is_sum && source->reg == RSP) || (is_constant && operation == OPERATION_ADD))
        path->depth += source->value;
    else if (is_constant && operation == OPERATION_SUBTRACT)
        path->depth -= source->value;
    else
        path->rule.base = NO_REGISTER;
}

/* push %rbp; mov %rsp,%rbp. After a call it would be that of the function which lies next. */
static enum verdict meet_prologue(struct path *path, const struct effects *effects)
{
    if (effects->operation != OPERATION_MOVE || !operand_is_reg(&effects->source, RSP) ||
        path->rule.base != RSP || path->rule.crosses_call || path->rule.saves_rbp)
        return DEAD_END;
    path->depth += WORD;
    return AT_RETURN_ADDRESS;
}

static enum verdict change_registers(struct path *path, const struct effects *effects)
{
    enum operation operation = effects->operation;
    if (operation == OPERATION_LEAVE)
        take_rsp_from_rbp(path, 0);
    if (operation == OPERATION_LEAVE ||
        (operation == OPERATION_POP && operand_is_reg(&effects->destination, RBP)))
        return restore_rbp(path);
    if (register_in(effects->written, RBP))
        return meet_prologue(path, effects);
    if (operation == OPERATION_PUSH)
        path->depth -= WORD;
    else if (operation == OPERATION_POP && !operand_is_reg(&effects->destination, RSP))
        path->depth += WORD;
    else if (register_in(effects->written, RSP))
        change_rsp(path, effects);
    return fits(path->depth) ? GOES_ON : DEAD_END;
}

static enum verdict execute(struct path *path, const struct effects *effects)
{
    const struct instruction *instruction = &effects->instruction;
    enum flow flow = instruction->flow;
    if (flow == FLOW_RETURN)
        return path->rule.base == NO_REGISTER ? DEAD_END : AT_RETURN_ADDRESS;
    if (flow == FLOW_STOP || instruction_jumps_indirectly(instruction) ||
        (instruction->padding && instruction->length == 1 && path->rule.crosses_call))
        return DEAD_END;
    path->address = flow == FLOW_JUMP ? instruction->immediate.value : instruction_end(instruction);
    path->rule.crosses_call |= flow == FLOW_CALL;
    path->rule.starts_with_call |= flow == FLOW_CALL && !path->is_under_way;
    path->is_under_way |= flow == FLOW_CALL || flow == FLOW_BRANCH ||
                          (effects->memory.kind == OPERAND_MEMORY && effects->memory.reg == RBP);
    return change_registers(path, effects);
}

static bool decode(const struct walk_space *space, uint64_t address, struct effects *effects)
{
    uint8_t code[X86_MAX_LENGTH];
    size_t size = space->read_code(space->context, (struct run_addr){address}, code, sizeof code);
    return size && x86_effects((struct bytes){code, size}, address, effects);
}

static struct generated_rule find_rule(const struct walk_space *space, uint64_t address)
{
    CLEANUP(vector_deinit) VECTOR(struct path) paths = {0};
    CLEANUP(map_deinit) struct map seen = {0};
    vector_push(&paths, {address, .rule.base = RSP});
    while (paths.count && seen.count < INSTRUCTION_BUDGET) {
        struct path path = vector_pop(&paths);
        struct effects effects;
        if (map_slot(&seen, path.address)->id++ || !decode(space, path.address, &effects))
            continue;
        enum verdict verdict = execute(&path, &effects);
        path.rule.offset = path.depth;
        /* A return address below rsp is one that the code has yet to put there. */
        if (verdict == AT_RETURN_ADDRESS && path.depth >= 0) {
            path.rule.saves_rbp &= path.rule.base == RBP || path.rule.rbp_offset >= 0;
            return path.rule;
        }
        if (verdict != GOES_ON)
            continue;
        if (effects.instruction.flow == FLOW_BRANCH && instruction_has_target(&effects.instruction))
            vector_push(&paths, {effects.instruction.immediate.value, path.depth, path.rule, true});
        vector_push(&paths, path);
    }
    return (struct generated_rule){NO_REGISTER};
}

/* Addresses are reused, so a rule is remembered by the code that it starts from too. */
struct generated_rule generated_rule_at(const struct walk_space *space, struct run_addr address)
{
    uint8_t code[FINGERPRINT_SIZE];
    size_t size = space->read_code(space->context, address, code, sizeof code);
    union {
        struct generated_rule rule;
        uint64_t id; /* Never 0, as the base is not RAX. */
    } known = {.rule = {NO_REGISTER}};
    _Static_assert(sizeof known == sizeof known.id, "a rule fits in a map's value");
    if (!size)
        return known.rule;
    uint64_t key = hash_mix(address.value) ^ hash_bytes(code, size);
    known.id = map_get(space->generated_rules, key).id;
    if (known.id)
        return known.rule;
    if (space->generated_rules->count == RULE_LIMIT)
        map_deinit(space->generated_rules);
    known.rule = find_rule(space, address.value);
    map_slot(space->generated_rules, key)->id = known.id;
    return known.rule;
}

enum generated_site generated_site_at(const struct walk_space *space, struct run_addr address)
{
    enum { LONGEST_CALL = 7 }; /* Without its prefixes. */
    uint8_t code[LONGEST_CALL];
    struct run_addr start = {address.value - sizeof code};
    if (!space->read_code ||
        space->read_code(space->context, start, code, sizeof code) < sizeof code)
        return GENERATED_UNREAD;
    for (size_t length = 2; length <= sizeof code; length++) {
        struct instruction call;
        if (x86_decode((struct bytes){code + sizeof code - length, length}, 0, &call) &&
            call.flow == FLOW_CALL && call.length == length)
            return GENERATED_CALL;
    }
    return GENERATED_NO_CALL;
}
