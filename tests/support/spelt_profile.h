/* Profiles that a test spells out, stack by stack. */
#pragma once

#include "profile/profile.h"

/*
 * Adds samples of a stack such as "main|parse/helper|libc!memcpy", root first: `/` leads to an
 * inlined function, and `!` follows a module other than "app". A function's entry is 0x1000 times
 * its number plus 1. The thread is "main", number 11 of process 10, "app". Returns the row.
 */
uint32_t spelt_profile_add(struct profile *profile, const char *stack, enum stack_end end,
                           uint64_t samples);
