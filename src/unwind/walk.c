/*
 * A walk trusts declared rows for as long as they lead to return addresses, because inference costs
 * far more than a look-up. It asks inference where there is no row, where a row cannot be applied
 * to the sampled bytes, and where there is reason for doubt; and it guesses last.
 */
#include "unwind/step.h"

enum { GUESS_WORD_LIMIT = 2048, GUESS_ATTEMPT_LIMIT = 8 };

/* A frame that a walk has got to. */
struct position {
    struct registers registers;
    struct code_site site;
    bool is_exact; /* Its rip is an instruction that has yet to run, not a return address. */
    bool is_planted, is_guessed;
};

struct walk {
    const struct walk_space *space;
    struct stack stack;
    struct crossing crossing;
    walk_frames *frames;
    VECTOR(struct code_site) sites; /* Of the frames. */
};

static enum stack_end end_of(enum outcome outcome)
{
    return outcome == OUTCOME_NO_MEMORY     ? STACK_BEYOND_COPY
           : outcome == OUTCOME_NO_REGISTER ? STACK_LOST_REGISTER
                                            : STACK_NO_RULE;
}

static bool locate(const struct walk *walk, struct position *position)
{
    struct run_addr address = {position->registers.values[RIP] - !position->is_exact};
    return walk->space->locate(walk->space->context, address, &position->site);
}

static const struct return_site *return_site_of(const struct position *position)
{
    return unwinder_return_site(position->site.unwinder, position->site.address + 1);
}

static enum generated_site generated_site_of(const struct walk *walk,
                                             const struct position *position)
{
    return generated_site_at(walk->space, (struct run_addr){position->registers.values[RIP]});
}

/* The caller's registers by a frame's rule, or else by what inference adds to it. */
static enum outcome find_caller(struct walk *walk, const struct position *at,
                                const struct exit_rule *rule, struct position *caller)
{
    struct stack *stack = &walk->stack;
    bool was_beyond = stack->went_beyond;
    *caller = (struct position){.is_exact = rule->row && rule->row->signal_frame,
                                .is_guessed = rule->is_assumed};
    enum outcome outcome =
        step_by_row(stack, rule->row, !rule->is_inferred, &at->registers, &caller->registers);
    if (outcome == OUTCOME_KNOWN || stack->went_beyond != was_beyond || caller->is_exact)
        return outcome;

    const struct inferred_rule *inferred = unwinder_infer(at->site.unwinder, at->site.address);
    caller->is_guessed = inferred->is_assumed;
    if (step_by_row(stack, inferred->row, false, &at->registers, &caller->registers) ==
            OUTCOME_KNOWN ||
        step_by_anchor(stack, inferred, &at->registers, &caller->registers) == OUTCOME_KNOWN)
        return OUTCOME_KNOWN;
    return outcome;
}

/* Whether the caller that a step found can be one. Gives STACK_COMPLETE if so. */
static enum stack_end vet(struct walk *walk, const struct position *at,
                          const struct exit_rule *rule, struct position *caller)
{
    const uint64_t *own = at->registers.values, *next = caller->registers.values;
    /* A signal handler may run on a stack of its own. */
    if (!caller->is_exact &&
        (next[RSP] < own[RSP] || (next[RSP] == own[RSP] && next[RIP] == own[RIP])))
        return STACK_NO_PROGRESS;
    if (!locate(walk, caller))
        return STACK_UNMAPPED;
    /* A runtime's own routines break the conventions that inference rests on. */
    if (rule->is_inferred && !caller->site.has_file &&
        generated_site_of(walk, caller) == GENERATED_NO_CALL)
        return STACK_NO_PROGRESS;
    if (caller->is_exact || !caller->site.unwinder)
        return STACK_COMPLETE;

    const struct return_site *site = return_site_of(caller);
    if (site->kind >= SITE_DIRECT_CALL) {
        /* What is assumed, or was read late, must at least be possible. */
        bool needs_proof =
            caller->is_guessed || (walk->stack.went_beyond && !walk->crossing.unwinder);
        return !needs_proof || unwinder_call_may_reach(caller->site.unwinder, site,
                                                       at->site.unwinder, at->site.address)
                   ? STACK_COMPLETE
                   : STACK_NO_PROGRESS;
    }
    if (unwinder_is_trampoline(&caller->site))
        return STACK_COMPLETE;

    /* No call comes before it, so the row must be beyond doubt. Go injects calls like this. */
    unwinder_check(at->site.unwinder, at->site.address);
    caller->is_planted = site->kind == SITE_PLANTED && !caller->is_guessed;
    caller->is_exact = site->kind == SITE_NO_CALL && rule->is_confirmed;
    if (caller->is_exact)
        caller->site.address++;
    return caller->is_planted || caller->is_exact ? STACK_COMPLETE : STACK_NO_PROGRESS;
}

/*
 * A wrong row can lead to a stale return address, from which all looks well. So a row that is often
 * the first is checked, unless the caller is seen to call this very function.
 */
static void check_if_unvouched(const struct position *at, struct exit_rule *rule,
                               const struct position *caller)
{
    enum { OFTEN = 3 };
    struct unwinder *unwinder = at->site.unwinder;
    if (rule->is_checked || rule->is_inferred || ++rule->uses < OFTEN)
        return;
    const struct return_site *site =
        caller->site.unwinder == unwinder ? return_site_of(caller) : NULL;
    const struct fde *fde = site && site->kind == SITE_DIRECT_CALL
                                ? frames_covering(module_frames(unwinder->module), at->site.address)
                                : NULL;
    if (!fde || fde->start != site->target)
        unwinder_check(unwinder, at->site.address);
}

/* Gives STACK_COMPLETE if there is a caller. */
static enum stack_end step(struct walk *walk, const struct position *at, struct exit_rule *rule,
                           struct position *caller)
{
    const struct row *row = rule->row;
    enum outcome outcome = find_caller(walk, at, rule, caller);
    enum stack_end end = outcome == OUTCOME_KNOWN ? vet(walk, at, rule, caller) : end_of(outcome);
    if (end == STACK_COMPLETE && walk->frames->count == 1)
        check_if_unvouched(at, rule, caller);
    if (rule->row != row)
        return step(walk, at, rule, caller);

    if (walk->stack.went_beyond && !walk->crossing.unwinder)
        walk->crossing =
            (struct crossing){at->site.unwinder, at->site.address, walk->frames->count};
    stack_add_witness(&walk->stack, caller->registers.values[RSP]);
    return end;
}

static bool may_be_return_address(const struct walk *walk, struct position *caller)
{
    if (!locate(walk, caller))
        return false;
    if (caller->site.unwinder)
        return return_site_of(caller)->kind >= SITE_DIRECT_CALL;
    return caller->site.has_file || generated_site_of(walk, caller) != GENERATED_NO_CALL;
}

static enum stack_end try_generated(struct walk *walk, const struct position *at,
                                    struct generated_rule rule, struct position *caller)
{
    *caller = (struct position){.is_guessed = true};
    enum outcome outcome =
        step_by_generated(&walk->stack, rule, &at->registers, &caller->registers);
    if (outcome == OUTCOME_KNOWN && may_be_return_address(walk, caller))
        return STACK_COMPLETE;
    return outcome == OUTCOME_NO_MEMORY ? STACK_BEYOND_COPY : STACK_UNMAPPED;
}

/* Whether the rule that the code shows leaves no other reading of the stack. */
static bool is_certain(struct walk *walk, const struct position *at, struct generated_rule rule)
{
    struct position other;
    if (rule.base == RBP)
        return !at->is_exact || !rule.starts_with_call ||
               try_generated(walk, at, NO_FRAME_RULE, &other) != STACK_COMPLETE;
    /* In many runtimes a callee pops its arguments, which puts rsp in doubt after any call. */
    bool agrees_with_rbp = rule.saves_rbp && register_in(at->registers.known, RBP) &&
                           at->registers.values[RSP] + rule.rbp_offset == at->registers.values[RBP];
    return agrees_with_rbp || (at->is_exact && !rule.crosses_call);
}

/* By what the code shows; else, as a guess, by the frame pointer; else as if it had no frame. */
static enum stack_end step_from_generated(struct walk *walk, const struct position *at,
                                          struct position *caller)
{
    struct generated_rule rule =
        generated_rule_at(walk->space, (struct run_addr){at->registers.values[RIP]});
    if (rule.base != NO_REGISTER) {
        enum stack_end end = try_generated(walk, at, rule, caller);
        caller->is_guessed = !is_certain(walk, at, rule);
        if (end == STACK_COMPLETE || !caller->is_guessed)
            return end;
    }
    enum stack_end end = try_generated(walk, at, FRAME_POINTER_RULE, caller);
    return end != STACK_COMPLETE && at->is_exact &&
                   try_generated(walk, at, NO_FRAME_RULE, caller) == STACK_COMPLETE
               ? STACK_COMPLETE
               : end;
}

/* Walks on from `at`, which is left at the last frame. */
static enum stack_end walk_on(struct walk *walk, struct position *at)
{
    while (walk->frames->count < WALK_FRAME_LIMIT) {
        const struct code_site *site = &at->site;
        struct exit_rule *rule = site->unwinder && !at->is_planted
                                     ? unwinder_rule_at(site->unwinder, site->address)
                                     : NULL;
        bool follows_no_call =
            at->is_planted || (!at->is_exact && rule && rule->row && rule->row->signal_frame);
        vector_push(walk->frames, {site->owner, site->address + follows_no_call, at->is_guessed});
        vector_push(&walk->sites, *site);
        if (at->is_planted || (rule && rule->is_root))
            return STACK_COMPLETE;
        if (!rule && (site->has_file || !walk->space->read_code))
            return site->has_file ? STACK_UNREADABLE : STACK_UNMAPPED;

        struct position caller;
        enum stack_end end =
            rule ? step(walk, at, rule, &caller) : step_from_generated(walk, at, &caller);
        if (end != STACK_COMPLETE)
            return end;
        *at = caller;
    }
    return STACK_TOO_DEEP;
}

/* Takes back all but the first `count` frames. */
static void rewind_to(struct walk *walk, size_t count)
{
    walk->frames->count = walk->sites.count = count;
    walk->crossing = (struct crossing){0};
    walk->stack.went_beyond = false;
}

/* The fault that ends a walk may lie in any row before, such as one that misplaces rbp. */
static bool replaces_a_row(struct walk *walk)
{
    bool replaced = false;
    vector_each (site, &walk->sites)
        replaced |= site->unwinder && unwinder_check(site->unwinder, site->address);
    return replaced;
}

static bool may_have_called(const struct walk *walk, const struct position *caller,
                            const struct position *at)
{
    if (!caller->site.has_file)
        return generated_site_of(walk, caller) == GENERATED_CALL;
    return caller->site.unwinder &&
           unwinder_call_may_reach(caller->site.unwinder, return_site_of(caller), at->site.unwinder,
                                   at->site.address);
}

/*
 * The last resort: the nearest word on the stack that follows a call which can reach the frame's
 * function, and from which the walk gets to the root.
 */
static bool guess(struct walk *walk, const struct position *at)
{
    size_t count = walk->frames->count;
    struct position caller;
    uint64_t word, address = at->registers.values[RSP];
    for (int words = 0, attempts = 0; words < GUESS_WORD_LIMIT && attempts < GUESS_ATTEMPT_LIMIT &&
                                      stack_read_copy(&walk->stack, address, &word);
         words++) {
        caller = (struct position){at->registers, .is_guessed = true};
        caller.registers.values[RIP] = word;
        caller.registers.values[RSP] = address += sizeof word;
        if (!locate(walk, &caller) || !may_have_called(walk, &caller, at))
            continue;
        attempts++;
        enum stack_end end = walk_on(walk, &caller);
        if (stack_settle(&walk->stack, &walk->crossing, end, walk->frames) == STACK_COMPLETE)
            return true;
        rewind_to(walk, count);
    }
    return false;
}

static enum stack_end walk_from(struct walk *walk, const struct position *start)
{
    struct position at = *start;
    enum stack_end end = walk_on(walk, &at);
    if (end != STACK_COMPLETE && end != STACK_TOO_DEEP && !walk->crossing.unwinder &&
        replaces_a_row(walk)) {
        rewind_to(walk, 0);
        at = *start;
        end = walk_on(walk, &at);
    }
    if (walk->crossing.unwinder)
        return stack_settle(&walk->stack, &walk->crossing, end, walk->frames);
    /* A declared row that leads nowhere, and is not wrong, is that of a switch of stacks. */
    bool lacks_rule =
        end == STACK_NO_RULE || end == STACK_LOST_REGISTER || end == STACK_BEYOND_COPY ||
        (at.site.unwinder && unwinder_rule_at(at.site.unwinder, at.site.address)->is_inferred);
    return end != STACK_COMPLETE && end != STACK_TOO_DEEP && lacks_rule && at.site.unwinder &&
                   guess(walk, &at)
               ? STACK_COMPLETE
               : end;
}

enum stack_end walk_stack(const struct walk_space *space, const struct walk_sample *sample,
                          walk_frames *frames)
{
    struct walk walk = {space, {space, sample}, .frames = frames};
    struct position start = {sample->registers, .is_exact = true};
    frames->count = 0;
    if (!register_in(start.registers.known, RIP) || !register_in(start.registers.known, RSP))
        return STACK_NO_REGISTERS;
    if (!locate(&walk, &start))
        return STACK_UNMAPPED;

    enum stack_end end = walk_from(&walk, &start);
    stack_deinit(&walk.stack);
    vector_deinit(&walk.sites);
    vector_each (frame, frames)
        if (frame->guessed && end == STACK_COMPLETE)
            return STACK_GUESSED;
    return end;
}
