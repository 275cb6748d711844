/* Small random profiles, with few enough names and addresses that everything recurs. */
#pragma once

#include "profile/profile.h"
#include "support/test.h"

/* Adds two metrics, and what `stacks` random stacks need. It may be called again. */
void random_profile_grow(struct profile *profile, struct dice *dice, size_t stacks);
