/*
 * What is made of one instruction's row. `cfi check` and `cfi show` judge it by the inferred facts,
 * `cfi verify` by a running program; findings.h turns the judgements of either into faults.
 */
#pragma once

#include "cfi/column.h"
#include "unwind/infer.h"

#define JUDGEMENT_OTHER_STACK "it switches stacks, so its CFI may describe another caller"

struct judgement {
    const struct inferred *at;
    bool is_missing;    /* It is code, and no FDE covers it. */
    const char *doubt;  /* Why nothing could be decided, or NULL. */
    register_set wrong; /* The columns that are refuted. */

    /* In the wrong columns: the rules that were refuted, and what a run showed instead, or NULL. */
    const struct row *claimed, *observed;
    register_set fixable; /* The wrong columns for which the inferred rule is a sound remedy. */
};

/* The columns that the module's CFI undertakes to describe. Go's has no saved registers. */
register_set judgement_columns(struct module *module);

/* Whether a symbol's type, an FDE or debug information says that the function is code. */
bool judgement_is_declared_code(struct module *module, const struct function *function);

/*
 * Whether bytes that nothing declares behave as a function does: they leave by a return or a jump,
 * and the frame is empty at the start and at every return. Tables amid the code seldom do.
 */
bool judgement_acts_as_code(const struct inferred_function *frames,
                            const struct function *function);

/* Whether inference is sure that the return address is on top of the stack there. */
bool judgement_has_empty_frame(const struct inferred *at);

/* False for what is not known to be code, which is not judged. */
bool judgement_by_facts(const struct inferred_function *frames, const struct inferred *at,
                        register_set columns, struct judgement *judgement);
