#include "cfi/judgement.h"

#include "base/text.h"

register_set judgement_columns(struct module *module)
{
    register_set frame = REGISTER_BIT(COLUMN_CFA) | REGISTER_BIT(COLUMN_RETURN);
    vector_each (region, &module_image(module)->regions)
        if (string_equals(region->name, ".go.buildinfo"))
            return frame;
    return frame | CALLEE_SAVED;
}

bool judgement_is_declared_code(struct module *module, const struct function *function)
{
    const struct symbol *symbol = symbols_at(module_symbols(module), function->entry);
    return function->origin == FUNCTION_DWARF || (symbol && symbol->kind == SYMBOL_FUNCTION) ||
           frames_covering(module_frames(module), function->entry);
}

bool judgement_has_empty_frame(const struct inferred *at)
{
    static const struct rule empty = {RULE_VALUE, RSP, .offset = 8};
    return at && at->basis <= BASIS_RETURN && facts_judge_cfa(at->facts, &empty) == VERDICT_HOLDS;
}

bool judgement_acts_as_code(const struct inferred_function *frames, const struct function *function)
{
    bool leaves = false;
    vector_each (at, &frames->instructions) {
        const struct instruction *instruction = &at->instruction;
        if (at->basis == BASIS_UNREACHED)
            continue;
        if (instruction->flow == FLOW_RETURN && !judgement_has_empty_frame(at))
            return false;
        leaves |= instruction->flow == FLOW_RETURN ||
                  (instruction->flow == FLOW_JUMP && at->basis <= BASIS_RETURN &&
                   !function_contains(function, instruction->immediate.value));
    }
    return leaves && judgement_has_empty_frame(inferred_at(frames, function->entry));
}

static const char *doubt_about(const struct inferred_function *frames, const struct inferred *at)
{
    if (frames->switches_stack)
        return JUDGEMENT_OTHER_STACK;
    return at->basis > BASIS_RETURN ? basis_phrase(at->basis)
                                    : "the declared rule can be neither confirmed nor refuted";
}

bool judgement_by_facts(const struct inferred_function *frames, const struct inferred *at,
                        register_set columns, struct judgement *judgement)
{
    *judgement = (struct judgement){at, .claimed = at->declared};
    bool undecided = false;
    register_set wrong = inferred_faults(frames, at, &undecided) & columns;
    /* Padding between two FDEs is reached only on paper, from a call that does not return. */
    if ((at->basis == BASIS_UNREACHED && !undecided) || (at->instruction.padding && !at->declared))
        return false;
    if (!at->declared)
        judgement->is_missing = true;
    else if (wrong)
        judgement->wrong = judgement->fixable = wrong;
    else if (undecided)
        judgement->doubt = doubt_about(frames, at);
    return true;
}
