/*
 * Weaving the groups' directives and the bounds of the FDEs into one list of insertions.
 *
 * A macro may also be used where a group's directives are wrong or would not assemble: in another
 * group, in a function that is left alone, or in a branch that was not assembled. They then stand
 * under `.if .Lcfi == N`, and each routine of group N sets that symbol while its FDE is open.
 */
#pragma once

#include "cfi/add_group.h"

/*
 * Fails if routines that start or end in the same gap need different texts there, and adds that gap
 * to `barred`. The texts live in `arena`.
 */
bool weave(const struct routines *routines, const struct groups *groups, struct map *barred,
           struct arena *arena, insertion_vector *insertions);
