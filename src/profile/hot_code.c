#include "profile/hot_code.h"

enum { FEW = 3, PARTS_OF_THE_HOTTEST = 10 };

struct candidate {
    struct found_function found;
    uint64_t cost;
};

typedef VECTOR(struct candidate) candidate_vector;

static int compare_by_function(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return COMPARE(a->found.function, b->found.function)
               ?: strcmp(a->found.inlined ?: "", b->found.inlined ?: "");
}

static int compare_dearest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return COMPARE(b->cost, a->cost) ?: compare_by_function(a, b);
}

static void weigh(candidate_vector *candidates, const struct selection *selection)
{
    const struct profile *profile = selection->profile;
    vector_sort(candidates, compare_by_function);
    vector_each (row, &selection->rows) {
        const struct stack_node *node = &profile->nodes.items[profile->rows.items[*row].stack];
        const struct location *location = &profile->locations.items[node->location];
        for (size_t i = vector_lower_bound(candidates, found.function, location->function);
             i < candidates->count && candidates->items[i].found.function == location->function;
             i++) {
            const char *inlined = candidates->items[i].found.inlined;
            if (!inlined || place_lies_in(location->place, inlined))
                candidates->items[i].cost += profile_cost(profile, *row, 0);
        }
    }
    vector_sort(candidates, compare_dearest_first);
}

struct error *hot_code_find(const struct selection *selection, const struct pattern *pattern,
                            size_t limit, found_functions *found)
{
    CLEANUP(vector_deinit) candidate_vector candidates = {0};
    if (pattern) {
        CLEANUP(vector_deinit) found_functions matches = {0};
        TRY(find_functions_and_inlined(selection->profile, pattern, &matches));
        vector_each (match, &matches)
            vector_push(&candidates, {*match});
    } else {
        for (uint32_t function = 0; function < selection->profile->functions.count; function++)
            vector_push(&candidates, {{function}});
    }
    weigh(&candidates, selection);

    size_t most = limit ?: pattern ? candidates.count : FEW;
    for (size_t i = 0; i < most && i < candidates.count; i++) {
        uint64_t negligible = limit ? 0 : candidates.items[0].cost / PARTS_OF_THE_HOTTEST;
        if (pattern || candidates.items[i].cost > negligible)
            vector_push(found, candidates.items[i].found);
    }
    if (!found->count && !selection->profile->run.finished)
        return error_of_kind(ERROR_NO_MATCH,
                             "the profile ends before its first samples; record again");
    if (!found->count)
        return error_of_kind(ERROR_NO_MATCH, "the profile has no samples; record a longer run, or "
                                             "raise the rate with -F");
    return NULL;
}
