/* Chooses the functions whose code is worth reading, and their order. */
#pragma once

#include "profile/filter.h"
#include "profile/find.h"

/*
 * Appends the functions that match, the dearest first by their own cost; without a pattern, the few
 * that stand out. A `limit` other than 0 is the most to give, and replaces "the few".
 * Fails with ERROR_NO_MATCH.
 */
struct error *hot_code_find(const struct selection *selection, const struct pattern *pattern,
                            size_t limit, found_functions *found);
