/*
 * Folded stacks, which flame graph tools read: one line for each distinct stack, such as
 * `main;parse;scan 97`. The root comes first and inlined functions are frames; call_tree.h explains
 * `[truncated]` and `[guessed]`. The number is the first metric. Lines are sorted by their frames.
 */
#pragma once

#include "profile/filter.h"

#include <stdio.h>

/* Stops at the first failure to write, which the stream then shows. */
void folded_write(const struct selection *selection, FILE *file);
