#include "unwind/step.h"

/* How many alignments rsp may have moved below its anchored frame. */
enum { ANCHOR_TRIES = 4 };

/* Compilers do not tell that an epilogue has popped a register; its slot then lies below rsp. */
static bool is_popped(const struct rule *rule, const struct machine *machine)
{
    struct rule slot = *rule;
    uint64_t address;
    slot.kind = RULE_VALUE;
    return rule->kind == RULE_LOAD && rule_apply(&slot, 0, machine, &address) == OUTCOME_KNOWN &&
           address < machine->registers->values[RSP];
}

static enum outcome recover(const struct row *row, bool is_declared, const struct machine *machine,
                            struct registers *caller)
{
    static const struct rule same = {RULE_SAME};
    caller->known = 0;
    for (int reg = RIP; reg >= 0; reg--) {
        const struct rule *rule = &row->registers[reg];
        enum outcome outcome = rule_apply(rule, reg, machine, &caller->values[reg]);
        if (outcome == OUTCOME_NO_MEMORY && is_declared && reg != RIP && is_popped(rule, machine))
            outcome = rule_apply(&same, reg, machine, &caller->values[reg]);
        if (outcome == OUTCOME_KNOWN)
            caller->known |= REGISTER_BIT(reg);
        else if (reg == RIP || reg == RSP)
            return outcome;
    }
    return OUTCOME_KNOWN;
}

enum outcome step_by_row(struct stack *stack, const struct row *row, bool is_declared,
                         const struct registers *registers, struct registers *caller)
{
    if (!row)
        return OUTCOME_NO_RULE;
    struct machine machine = {registers, .read = stack_read, .context = stack};
    enum outcome outcome = rule_apply(&row->cfa, RSP, &machine, &machine.cfa);
    return outcome == OUTCOME_KNOWN ? recover(row, is_declared, &machine, caller) : outcome;
}

enum outcome step_by_anchor(struct stack *stack, const struct inferred_rule *rule,
                            const struct registers *registers, struct registers *caller)
{
    const struct anchor *anchor = &rule->anchor;
    uint64_t mask = -(uint64_t)anchor->alignment, entry_rsp;
    uint64_t frame = (registers->values[RSP] - anchor->slot + anchor->alignment - 1) & mask;
    for (int i = 0; anchor->alignment && i < ANCHOR_TRIES; i++, frame += anchor->alignment) {
        if (!stack_read_copy(stack, frame + anchor->slot, &entry_rsp) ||
            ((entry_rsp + anchor->from) & mask) != frame)
            continue;
        struct machine machine = {registers, entry_rsp + sizeof entry_rsp, stack_read, stack};
        return recover(rule->anchored_row, false, &machine, caller);
    }
    return OUTCOME_NO_RULE;
}

/* Only a step from a file's code can be judged for leaving the copy. */
static bool read_slot(struct stack *stack, uint64_t address, uint64_t *value)
{
    return stack->went_beyond ? stack_read(stack, address, value)
                              : stack_read_copy(stack, address, value);
}

enum outcome step_by_generated(struct stack *stack, struct generated_rule rule,
                               const struct registers *registers, struct registers *caller)
{
    if (!register_in(registers->known, rule.base))
        return OUTCOME_NO_REGISTER;
    uint64_t base = registers->values[rule.base];
    if (base < registers->values[RSP] || base % sizeof base)
        return OUTCOME_NO_RULE;
    caller->known = REGISTER_BIT(RIP) | REGISTER_BIT(RSP) |
                    (rule.saves_rbp ? REGISTER_BIT(RBP) : registers->known & REGISTER_BIT(RBP));
    caller->values[RSP] = base + rule.offset + sizeof base;
    caller->values[RBP] = registers->values[RBP];
    return read_slot(stack, base + rule.offset, &caller->values[RIP]) &&
                   (!rule.saves_rbp ||
                    read_slot(stack, base + rule.rbp_offset, &caller->values[RBP]))
               ? OUTCOME_KNOWN
               : OUTCOME_NO_MEMORY;
}
