/*
 * What is made of one instruction's row. `cfi check` and `cfi show` judge it by the inferred facts,
 * `cfi verify` by a running program; findings.h turns the judgements of either into faults.
 */
#pragma once

#include "cfi/column.h"
#include "unwind/infer.h"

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

/* A row that says that there is no caller, as in _start, makes no claim that could be wrong. */
static inline bool judgement_is_outermost(const struct row *row)
{
    return row->registers[COLUMN_RETURN].kind == RULE_UNKNOWN;
}

/* False for what is not known to be code, which is not judged. */
bool judgement_by_facts(const struct inferred_function *frames, const struct inferred *at,
                        register_set columns, struct judgement *judgement);
