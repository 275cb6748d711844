#include "profile/metrics.h"

#include "base/text.h"

static struct error *no_such_metric(const struct profile *profile, const char *name)
{
    CLEANUP(text_deinit) struct text known = {0};
    vector_each (metric, &profile->metrics)
        text_add_format(&known, "%s%s", known.length ? ", " : "", metric->name);
    return error_new("the profile has no metric '%s'; %s%s", name,
                     known.length ? "choose from " : "it is empty", text_string(&known));
}

static const struct metric *find_metric(const struct profile *profile, const char *name)
{
    vector_each (metric, &profile->metrics)
        if (strcasecmp(metric->name, name) == 0)
            return metric;
    vector_each (metric, &profile->metrics)
        if (metric->event && strcasecmp(metric->event, name) == 0)
            return metric;
    return NULL;
}

static void add_once(id_vector *chosen, uint32_t metric)
{
    vector_each (earlier, chosen)
        if (*earlier == metric)
            return;
    vector_push(chosen, metric);
}

static struct error *add_named(id_vector *chosen, const struct profile *profile, const char *name)
{
    const struct metric *metric = find_metric(profile, name);
    if (!metric)
        return no_such_metric(profile, name);
    add_once(chosen, metric - profile->metrics.items);
    return NULL;
}

/* Says whether the last of them is METRIC_TAKEN. */
static bool add_the_rest(id_vector *chosen, const struct profile *profile)
{
    const struct metric *taken = find_metric(profile, METRIC_TAKEN);
    vector_each (metric, &profile->metrics)
        if (metric != taken)
            add_once(chosen, metric - profile->metrics.items);
    size_t before = chosen->count;
    if (taken)
        add_once(chosen, taken - profile->metrics.items);
    return before && chosen->count > before;
}

struct error *metrics_choose(struct profile *profile, struct metric_choice choice)
{
    CLEANUP(vector_deinit) id_vector chosen = {0};
    if (choice.leading)
        TRY(add_named(&chosen, profile, choice.leading));
    CLEANUP(freep) char *names = string_copy(choice.shown ?: "");
    for (char *rest = names, *name; (name = strsep(&rest, ", "));)
        if (*name)
            TRY(add_named(&chosen, profile, name));
    bool has_aside = (!choice.shown || !chosen.count) && add_the_rest(&chosen, profile);
    profile_keep_metrics(profile, &chosen);
    if (has_aside)
        vector_last(&profile->metrics)->is_aside = true;
    return NULL;
}
