/* One step of a walk: from a frame's registers to its caller's. Private to this folder. */
#pragma once

#include "unwind/beyond.h"
#include "unwind/generated.h"

/* Applies a row. With `is_declared`, a save slot that lies below rsp is taken to be popped. */
enum outcome step_by_row(struct stack *stack, const struct row *row, bool is_declared,
                         const struct registers *registers, struct registers *caller);

/* Finds a realigned frame by its anchor, where no rule leads to it. */
enum outcome step_by_anchor(struct stack *stack, const struct inferred_rule *rule,
                            const struct registers *registers, struct registers *caller);

/* Applies a rule of generated code, which tells only of rip, rsp and rbp. */
enum outcome step_by_generated(struct stack *stack, struct generated_rule rule,
                               const struct registers *registers, struct registers *caller);
