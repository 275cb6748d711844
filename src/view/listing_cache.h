/*
 * Remembers how instructions are printed. Compilers use the same few thousand again and
 * again, so in a long output most need no decoding. One cache serves one syntax and one thread.
 */
#pragma once

#include "view/listing_view.h"

struct listing_cache *listing_cache_create(void);
void listing_cache_destroy(struct listing_cache *cache);

/* listing_print_line, through the cache of the options if they have one. */
size_t listing_cache_print(const struct listing_options *options, const struct listing *listing,
                           const struct listing_line *line, const char *operand_name,
                           struct text *out);
