#include "count/ledger.h"

#include <sys/param.h>

void ledger_init(struct ledger *ledger, struct profile *profile)
{
    static const struct metric metrics[] = {
        [COUNT_IR] = {METRIC_RUNS, "instructions", METRIC_EXACT},
        [COUNT_DR] = {"Dr", "data reads", METRIC_EXACT},
        [COUNT_DW] = {"Dw", "data writes", METRIC_EXACT},
        [COUNT_BC] = {METRIC_BRANCHES, "conditional branches", METRIC_EXACT},
        [COUNT_BI] = {"Bi", "indirect branches", METRIC_EXACT},
        [COUNT_BCT] = {METRIC_TAKEN, "taken conditional branches", METRIC_EXACT},
    };
    *ledger = (struct ledger){profile};
    array_each (metric, metrics)
        profile_add_metric(profile, metric);
}

void ledger_deinit(struct ledger *ledger)
{
    vector_deinit(&ledger->sites);
    vector_deinit(&ledger->gathered);
    vector_deinit(&ledger->touched);
}

uint32_t ledger_add_site(struct ledger *ledger, const struct location *location,
                         struct access_summary does)
{
    vector_push(&ledger->gathered, {0});
    return vector_push(&ledger->sites, {does, profile_append_frame(ledger->profile, location)});
}

uint32_t ledger_row(struct ledger *ledger, uint32_t site, uint32_t thread)
{
    struct profile *profile = ledger->profile;
    struct profile_row row = {thread, ledger->sites.items[site].stack, STACK_NOT_TAKEN};
    uint32_t *first = &ledger->sites.items[site].first_row;
    if (!*first)
        *first = profile_append_row(profile, row) + 1;
    return profile->rows.items[*first - 1].thread == thread ? *first - 1
                                                            : profile_add_row(profile, row);
}

/* The counters of a running thread are not read at one instant, so they may disagree. */
static void post_site(struct ledger *ledger, uint32_t site, uint32_t thread, enum posting posting)
{
    struct gathered sum = ledger->gathered.items[site];
    if (sum.runs < 0 || (!sum.runs && sum.extra <= 0))
        return;
    struct access_summary does = ledger->sites.items[site].does;
    int64_t accesses = does.repeats ? sum.extra : sum.runs;
    bool is_conditional = does.branch == BRANCH_CONDITIONAL;
    const int64_t costs[COUNT_METRICS] = {
        [COUNT_IR] = sum.runs,
        [COUNT_DR] = accesses * does.reads,
        [COUNT_DW] = accesses * does.writes,
        [COUNT_BC] = is_conditional ? sum.runs : 0,
        [COUNT_BI] = does.branch == BRANCH_INDIRECT ? sum.runs : 0,
        [COUNT_BCT] = is_conditional ? MAX(sum.runs - sum.extra, 0) : 0,
    };
    uint32_t row = ledger_row(ledger, site, thread);
    for (uint32_t metric = 0; metric < COUNT_METRICS; metric++)
        if (costs[metric])
            profile_add_cost(ledger->profile, row, metric, costs[metric] * posting);
}

void ledger_post(struct ledger *ledger, uint32_t thread, enum posting posting)
{
    vector_each (site, &ledger->touched) {
        post_site(ledger, *site, thread, posting);
        ledger->gathered.items[*site] = (struct gathered){0};
    }
    ledger->touched.count = 0;
}
