/* The functions of a file of assembly text, as text or as JSON. */
#pragma once

#include "code/assembly_listing.h"
#include "view/json.h"

void assembly_view_text(struct terminal *terminal, const struct assembly_listing *listing,
                        bool source);

/* One element of "functions". */
json_t *assembly_view_json(const struct assembly_listing *listing);

/* A table of the functions and their instruction counts. */
void assembly_view_list(struct terminal *terminal, const struct assembly_matches *functions);

/* One element of "functions", for such a list. */
json_t *assembly_view_list_json(const struct assembly *assembly,
                                const struct assembly_function *function);
