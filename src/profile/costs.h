/* Costs: an array with one number for each metric of a profile. */
#pragma once

#include "profile/profile.h"

static inline uint64_t *costs_create(struct arena *arena, const struct profile *profile)
{
    return arena_array(arena, uint64_t, profile->metrics.count);
}

static inline void costs_add(const struct profile *profile, uint64_t *costs, const uint64_t *more)
{
    for (size_t metric = 0; metric < profile->metrics.count; metric++)
        costs[metric] += more[metric];
}

static inline void costs_add_row(const struct profile *profile, uint64_t *costs, uint32_t row)
{
    for (size_t metric = 0; metric < profile->metrics.count; metric++)
        costs[metric] += profile_cost(profile, row, metric);
}

static inline bool costs_are_zero(const struct profile *profile, const uint64_t *costs)
{
    for (size_t metric = 0; metric < profile->metrics.count; metric++)
        if (costs[metric])
            return false;
    return true;
}
