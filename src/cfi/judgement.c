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

bool judgement_by_facts(const struct inferred_function *frames, const struct inferred *at,
                        register_set columns, struct judgement *judgement)
{
    *judgement = (struct judgement){at, .claimed = at->declared};
    /* Padding between two FDEs is reached only on paper, from a call that does not return. */
    if (at->basis == BASIS_UNREACHED || (at->instruction.padding && !at->declared))
        return false;
    if (!at->declared) {
        judgement->is_missing = true;
    } else if (judgement_is_outermost(at->declared)) {
        return true;
    } else if (!at->facts) {
        judgement->doubt = basis_phrase(at->basis);
    } else {
        bool undecided = false;
        register_set wrong = inferred_faults(frames, at, &undecided) & columns;
        if (at->basis == BASIS_ASSUMED && (wrong || undecided))
            judgement->doubt = basis_phrase(at->basis);
        else if (wrong)
            judgement->wrong = judgement->fixable = wrong;
        else if (undecided)
            judgement->doubt = "the declared rule can be neither confirmed nor refuted";
    }
    return true;
}
