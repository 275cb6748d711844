/*
 * Go's runtime moves between a goroutine's stack and the thread's own in a few assembly functions,
 * whose unwind information does not say so. What a walk finds above their frames is left-over data.
 */
#pragma once

#include "base/stack_end.h"

#include <stdbool.h>

/* Whether a stack ends at a call that this function makes, and if so, how. */
bool go_switch_ends_stack(const char *function, enum stack_end *end);
