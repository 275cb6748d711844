/*
 * A rule as the GNU assembler directive that states it.
 *
 * The directive is absolute: it never adjusts an offset, so it is right whatever led up to it. It
 * is the plainest that will do, and a `.cfi_escape` where the assembler has no words for the rule.
 */
#pragma once

#include "cfi/column.h"
#include "x86/print.h"

/*
 * Appends the directive that gives `column` the rule, with no indentation or line ending. `before`
 * is the column's rule until then, or NULL if that is not known. The rule is no RULE_EXPRESSION,
 * and for the CFA it is a RULE_VALUE or a RULE_LOAD on general registers.
 *
 * Returns whether it is a `.cfi_escape`, which needs a comment to be understood: see wording.h.
 */
bool directive_add(struct text *out, enum reg column, const struct rule *before,
                   const struct rule *rule, enum x86_syntax syntax);
