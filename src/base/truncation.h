/*
 * Surviving a mapped file that someone cuts short, as `cp` does to the file that it overwrites.
 * Touching a page beyond the new end raises SIGBUS, and no check beforehand can rule that out.
 */
#pragma once

#include <stdbool.h>

/* From now on, in every thread, such a page reads as zeros. */
void truncation_tolerate(void);

/* Whether that has happened, so that what was read is in doubt. */
bool truncation_was_met(void);
