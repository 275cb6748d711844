#include "profile/annotation.h"

#include "profile/costs.h"
#include "profile/tally.h"

#include <stdlib.h>
#include <sys/param.h>

enum key_kind { KEY_FUNCTION, KEY_LOCATION, KEY_FUNCTION_CONTEXTS, KEY_CALL_SITE };

struct function_entry {
    uint32_t function, entry; /* The latter in the tally. */
};

struct annotator {
    struct tally tally;
    VECTOR(struct function_entry) by_function; /* Sorted. */
};

static void visit(void *context, struct tally *tally, const struct stack_node *node)
{
    (void)context;
    const struct location *location = &tally->profile->locations.items[node->location];
    tally_charge(tally, (struct tally_key){{location->function, KEY_FUNCTION}}, true);
    tally_charge(tally, (struct tally_key){{location->function, KEY_LOCATION, location->address}},
                 true);
}

static void visit_context(void *context, struct tally *tally, const struct stack_node *node)
{
    (void)context;
    uint32_t function = tally->profile->locations.items[node->location].function;
    tally_charge(tally, (struct tally_key){{function, KEY_FUNCTION_CONTEXTS}}, true);
}

static void visit_call(void *context, struct tally *tally, const struct stack_node *node)
{
    (void)context;
    if (node->caller == NO_NODE)
        return;
    const struct profile *profile = tally->profile;
    const struct location *site =
        &profile->locations.items[profile->nodes.items[node->caller].location];
    tally_charge(tally, (struct tally_key){{site->function, KEY_CALL_SITE, site->address}}, false);
}

static int compare_entries(const void *left, const void *right)
{
    const struct function_entry *a = left, *b = right;
    return COMPARE(a->function, b->function);
}

struct annotator *annotator_create(const struct selection *selection)
{
    struct annotator *annotator = memory_zeroed(1, sizeof *annotator);
    tally_run(&annotator->tally, selection, visit, NULL);
    if (selection->contexts.count) {
        tally_run_contexts(&annotator->tally, selection, ROW_FUNCTION_TOTAL, visit_context, NULL);
        tally_run_contexts(&annotator->tally, selection, ROW_SITE_TOTAL, visit_call, NULL);
    }
    for (uint32_t entry = 0; entry < annotator->tally.entries.count; entry++)
        vector_push(&annotator->by_function,
                    {tally_key_at(&annotator->tally, entry)->words[0], entry});
    vector_sort(&annotator->by_function, compare_entries);
    return annotator;
}

void annotator_destroy(struct annotator *annotator)
{
    tally_deinit(&annotator->tally);
    vector_deinit(&annotator->by_function);
    free(annotator);
}

static void add_entry(struct annotation *annotation, const struct tally *tally, uint32_t index,
                      const struct listing *listing)
{
    const struct profile *profile = tally->profile;
    const struct tally_entry *entry = &tally->entries.items[index];
    const struct tally_key *key = tally_key_at(tally, index);
    if (key->words[1] == KEY_FUNCTION) {
        costs_add(profile, annotation->function_self, entry->self);
        costs_add(profile, annotation->function_total, entry->total);
        return;
    }
    if (key->words[1] == KEY_FUNCTION_CONTEXTS) { /* The plain rows have its self cost. */
        for (size_t metric = 0; metric < profile->metrics.count; metric++)
            annotation->function_total[metric] +=
                entry->total[metric] - MIN(entry->self[metric], entry->total[metric]);
        return;
    }
    const struct listing_line *line = listing_line_at(listing, key->words[2]);
    if (!line) {
        costs_add(profile, annotation->unlisted, entry->self);
        return;
    }
    size_t at = (line - listing->lines.items) * annotation->metric_count;
    costs_add(profile, annotation->self + at, entry->self);
    costs_add(profile, annotation->total + at, entry->total);
}

void annotation_init(struct annotation *annotation, const struct annotator *annotator,
                     uint32_t function, const struct listing *listing)
{
    const struct profile *profile = annotator->tally.profile;
    *annotation = (struct annotation){profile->metrics.count};
    struct arena *arena = &annotation->arena;
    annotation->self = arena_array(arena, uint64_t, listing->lines.count * profile->metrics.count);
    annotation->total = arena_array(arena, uint64_t, listing->lines.count * profile->metrics.count);
    annotation->function_self = costs_create(arena, profile);
    annotation->function_total = costs_create(arena, profile);
    annotation->unlisted = costs_create(arena, profile);

    size_t end = vector_lower_bound(&annotator->by_function, function, function + 1);
    for (size_t i = vector_lower_bound(&annotator->by_function, function, function); i < end; i++)
        add_entry(annotation, &annotator->tally, annotator->by_function.items[i].entry, listing);
}

void annotation_deinit(struct annotation *annotation)
{
    arena_deinit(&annotation->arena);
    *annotation = (struct annotation){0};
}
