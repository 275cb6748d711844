/*
 * Where exceptions land. An FDE may point to a table in .gcc_except_table, whose call-site records
 * give for each stretch of code the landing pad that the unwinder resumes at. No jump leads there.
 */
#pragma once

#include "base/ranges.h"
#include "binary/frames.h"

/* Fills an empty table, from stretches of code to the addresses of their landing pads. */
void handlers_read(const struct image *image, const struct fde *fde, range_table *handlers);
