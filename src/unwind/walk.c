#include "unwind/unwinder.h"

struct walk {
    const struct walk_space *space;
    const struct walk_sample *sample;
    struct registers registers; /* Of the current frame. */
};

static bool read_stack(void *context, uint64_t address, uint64_t *value)
{
    const struct walk_sample *sample = ((const struct walk *)context)->sample;
    struct cursor cursor =
        cursor_over(bytes_slice(sample->stack, address - sample->stack_start.value, sizeof *value));
    *value = cursor_u64(&cursor);
    return !cursor.failed;
}

static enum stack_end end_of(enum outcome outcome)
{
    return outcome == OUTCOME_NO_MEMORY     ? STACK_BEYOND_COPY
           : outcome == OUTCOME_NO_REGISTER ? STACK_LOST_REGISTER
                                            : STACK_NO_RULE;
}

/* Compilers do not tell that an epilogue has popped a register; its slot then lies below rsp. */
static bool is_popped(const struct rule *rule, const struct machine *machine)
{
    struct rule slot = *rule;
    uint64_t address;
    slot.kind = RULE_VALUE;
    return rule->kind == RULE_LOAD && rule_apply(&slot, 0, machine, &address) == OUTCOME_KNOWN &&
           address < machine->registers->values[RSP];
}

/* Makes the caller's frame the current one. */
static enum outcome step(struct walk *walk, const struct row *row)
{
    static const struct rule same = {RULE_SAME};
    struct machine machine = {&walk->registers, .read = read_stack, .context = walk};
    enum outcome outcome = rule_apply(&row->cfa, RSP, &machine, &machine.cfa);
    if (outcome != OUTCOME_KNOWN)
        return outcome;

    struct registers caller = {0};
    for (int reg = 0; reg < REGISTER_COUNT; reg++) {
        const struct rule *rule = &row->registers[reg];
        outcome = rule_apply(rule, reg, &machine, &caller.values[reg]);
        if (outcome == OUTCOME_NO_MEMORY && reg != RIP && is_popped(rule, &machine))
            outcome = rule_apply(&same, reg, &machine, &caller.values[reg]);
        if (outcome == OUTCOME_KNOWN)
            caller.known |= REGISTER_BIT(reg);
        else if (reg == RIP || reg == RSP)
            return outcome;
    }
    walk->registers = caller;
    return OUTCOME_KNOWN;
}

enum stack_end walk_stack(const struct walk_space *space, const struct walk_sample *sample,
                          walk_frames *frames)
{
    struct walk walk = {space, sample, sample->registers};
    frames->count = 0;
    if (!register_in(walk.registers.known, RIP) || !register_in(walk.registers.known, RSP))
        return STACK_NO_REGISTERS;

    for (bool exact = true; frames->count < WALK_FRAME_LIMIT;) {
        uint64_t rip = walk.registers.values[RIP], rsp = walk.registers.values[RSP];
        struct code_site site;
        if (!space->locate(space->context, (struct run_addr){rip - !exact}, &site))
            return STACK_UNMAPPED;
        const struct exit_rule *rule =
            site.unwinder ? unwinder_rule_at(site.unwinder, site.address) : NULL;
        /* A signal handler returns to the first byte of its trampoline, which follows no call. */
        bool in_trampoline = rule && rule->row && rule->row->signal_frame;
        bool planted = rule && !exact && !in_trampoline &&
                       unwinder_is_planted(site.unwinder, site.address + 1);
        vector_push(frames, {site.owner, site.address + (!exact && (in_trampoline || planted))});

        if (!rule)
            return site.has_file ? STACK_UNREADABLE : STACK_UNMAPPED;
        if (rule->is_root || planted)
            return STACK_COMPLETE;
        enum outcome outcome = rule->row ? step(&walk, rule->row) : OUTCOME_NO_RULE;
        if (outcome != OUTCOME_KNOWN)
            return end_of(outcome);
        /* A signal handler may run on a stack of its own. */
        uint64_t caller_rsp = walk.registers.values[RSP];
        if (!in_trampoline &&
            (caller_rsp < rsp || (caller_rsp == rsp && walk.registers.values[RIP] == rip)))
            return STACK_NO_PROGRESS;
        exact = in_trampoline;
    }
    return STACK_TOO_DEEP;
}
