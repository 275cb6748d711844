/* The lines above a listing's text: its name, module and size, and its host or its aliases. */
#pragma once

#include "view/listing_view.h"

void listing_heading_write(struct terminal *terminal, const struct listing_subject *subject);

/* Its parts, for code that has no bytes. */
void listing_heading_write_title(struct terminal *terminal, const char *name, const char *facts);
void listing_heading_write_aliases(struct terminal *terminal, const string_vector *aliases);
