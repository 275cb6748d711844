/*
 * A listing's costs by source line. An instruction counts for its innermost line, so inlined code
 * stands under its own file. Files come in the order of their first instruction.
 */
#pragma once

#include "view/listing_view.h"

/* The subject must have costs. */
void listing_lines_text(struct terminal *terminal, const struct listing_subject *subject);

/* The array "lines" of a function. */
json_t *listing_lines_json(const struct listing_subject *subject);
