/* The characters of the arrows that a listing's layout has planned. */
#pragma once

#include "view/listing_layout.h"

/*
 * Replaces `cells` with the gutter beside a line; or, if `above`, that of a row between it and the
 * line before. Returns its width, which has no trailing spaces.
 */
size_t listing_gutter_draw(const struct listing_layout *layout, size_t index, bool above,
                           bool unicode, struct text *cells);
