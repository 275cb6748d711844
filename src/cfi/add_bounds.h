/*
 * Where each routine's `.cfi_startproc` and `.cfi_endproc` go.
 *
 * Both are reached through the same branches, so that they pair up under any settings. One that
 * stands in a macro must be wanted in every expansion.
 */
#pragma once

#include "cfi/add_routine.h"

/*
 * Sets `open` and `close` of each wanted routine, or refuses it. `barred` holds the gaps that may
 * take neither, and gains those that are found to be unfit.
 */
void bounds_choose(struct routines *routines, struct map *barred);

/*
 * Refuses each routine that is written amid another, in a different section, which not every
 * assembler can describe. Returns whether there was one.
 */
bool bounds_refuse_nested(struct routines *routines);
