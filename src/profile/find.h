/* Finds the functions of a profile that a FUNCTION pattern means. */
#pragma once

#include "code/pattern.h"
#include "profile/profile.h"

struct found_function {
    uint32_t function;
    const char *inlined; /* The name of the inlined function in it that matched, or NULL. */
};

typedef VECTOR(struct found_function) found_functions;

/*
 * Appends the matches of the best rank over names, symbols and aliases, in the profile's order. An
 * address matches the functions that hold it. Where an inlined function's name matches better than
 * any other, the result is the hosts in which it was seen to run. Fails with ERROR_NO_MATCH.
 */
struct error *find_functions(const struct profile *profile, const struct pattern *pattern,
                             found_functions *found);

/* The same, but inlined functions also count when they match only as well as the others. */
struct error *find_functions_and_inlined(const struct profile *profile,
                                         const struct pattern *pattern, found_functions *found);
