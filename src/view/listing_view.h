/*
 * A listing as text or as JSON, with or without costs. Both take time in proportion to its length.
 */
#pragma once

#include "code/listing.h"
#include "profile/annotation.h"
#include "view/json.h"
#include "x86/print.h"

/* Which lines the text leaves out, in a listing with costs. */
enum listing_folding {
    FOLD_NOTHING,
    FOLD_IDLE,        /* Long stretches that cost nothing. */
    FOLD_ALL_BUT_HOT, /* Also those that cost little. */
};

/* JSON holds everything, and heeds only the syntax. */
struct listing_options {
    enum x86_syntax syntax;
    bool addresses, bytes, source;
    enum listing_folding folding;
    struct listing_cache *cache; /* Or NULL. It speeds up the text of many listings. */
};

struct listing_costs {
    const struct metric *metrics;
    const uint64_t *totals; /* Of the whole selection, for each metric. */
    const struct annotation *annotation;
    bool lacks_stacks; /* Then the costs of calls are not known. */
};

/* What is shown: a function, or the part of it that an inlined function became. */
struct listing_subject {
    const struct listing *listing;
    const struct listing_costs *costs; /* Or NULL. */

    const bool *focus;        /* For each line, whether it belongs to the subject. NULL: all do. */
    const char *name;         /* NULL for the listing's own. */
    const char *inlined_into; /* The host's name, or NULL. */

    /* With a host, the call that was inlined; without, the line in focus. NULL and 0 if none. */
    const char *file;
    uint64_t line;
    bool is_resolver;  /* Of an ifunc. */
    bool has_namesake; /* Its name does not tell it from another subject. */
};

/* The focus on all copies of an inlined function. The caller frees it. */
bool *listing_focus_on(const struct listing *listing, const char *function);

void listing_view_text(struct terminal *terminal, const struct listing_subject *subject,
                       const struct listing_options *options);

/* One element of "functions". */
json_t *listing_view_json(const struct listing_subject *subject,
                          const struct listing_options *options);

static inline bool listing_subject_has(const struct listing_subject *subject, size_t line)
{
    return !subject->focus || subject->focus[line];
}

/* The costs of a metric, if the subject has it: that of line N is at [N * metric_count]. */
const uint64_t *listing_subject_metric(const struct listing_subject *subject, const char *name);

/* Whether it is known that none of the lines from `first` up to `end` ran. */
bool listing_subject_never_ran(const struct listing_subject *subject, size_t first, size_t end);

/* What arose in the subject's own instructions. */
uint64_t listing_subject_self(const struct listing_subject *subject, size_t metric);

/* The address as objdump shows it: in an object file, from the start of its section. */
link_addr listing_shown_address(const struct listing *listing, link_addr address);

/* Appends a line's instruction or data, and gives the length of its mnemonic. */
size_t listing_print_line(const struct listing *listing, const struct listing_line *line,
                          enum x86_syntax syntax, const char *operand_name, struct text *out);
