/*
 * Turns the judgements on a function's instructions into faults: one for each run of instructions
 * that lack an FDE, are in doubt for one reason, or are wrong in one column.
 *
 * The fixes of a run only add directives. They make its column right all through the run, whatever
 * directives stand there now, and leave the rows after it as they were.
 */
#pragma once

#include "cfi/judgement.h"
#include "cfi/spot.h"

typedef VECTOR(struct judgement) judgement_vector;

/*
 * Appends the function to the audit, and gives it for its counts to be filled in. The judgements
 * are by address. `claimant` is whose rows were judged, as the subject of "says".
 */
struct audited *findings_add(struct audit *audit, const struct setting *setting,
                             const judgement_vector *judgements, const char *claimant);
