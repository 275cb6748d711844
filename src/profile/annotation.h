/*
 * The costs of a function, line by line of its listing. profile/find.h finds the function.
 *
 * Self cost arose in the instruction itself. Total cost adds what arose in calls that it made; a
 * stack that passes through it several times counts once.
 */
#pragma once

#include "profile/filter.h"

/* Does the work that is common to all functions, once. The selection must outlive it. */
struct annotator;

struct annotator *annotator_create(const struct selection *selection);
void annotator_destroy(struct annotator *annotator);
DEFINE_CLEANUP(struct annotator, annotator_destroy)

/* Zero is an empty annotation. */
struct annotation {
    size_t metric_count;
    uint64_t *self, *total;                   /* At [line * metric_count + metric]. */
    uint64_t *function_self, *function_total; /* For each metric. */
    uint64_t *unlisted; /* The part of `function_self` at addresses that the listing lacks. */
    struct arena arena;
};

void annotation_init(struct annotation *annotation, const struct annotator *annotator,
                     uint32_t function, const struct listing *listing);
void annotation_deinit(struct annotation *annotation);
