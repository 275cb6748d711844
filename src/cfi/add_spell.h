/*
 * One text for a gap that is right at each of its visits.
 *
 * A change can be spelt in several ways: as the new rule, as a difference, or with the operand of
 * the instruction before, which in a macro may be a parameter. The first that reads the same for
 * all visits is taken.
 */
#pragma once

#include "cfi/add_plan.h"

/* What the text must do at one visit. */
struct passage {
    uint32_t gap;
    const struct row *before, *after;
    const struct instruction *cause; /* That ends at the gap and runs on, or NULL. */
    bool after_branch;               /* Under other settings, the frame so far may be another. */
};

struct speller {
    const struct trace *trace;
    bool prefers_numbers; /* To a symbol, which the assembler may not know yet at the directive. */
};

/* Appends lines for the passages of one gap. Returns the columns for which no text would do. */
register_set spell_gap(const struct speller *speller, const struct passage *passages, size_t count,
                       struct text *out);
