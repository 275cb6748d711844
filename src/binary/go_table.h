/*
 * Go's own table of functions, which its runtime needs for tracebacks and so survives stripping.
 * The layout is that of Go 1.18 and later. Private to this folder.
 */
#pragma once

#include "binary/symbols.h"

/* The code that Go's toolchain made. Empty if the image has no table. */
struct span go_table_code(const struct image *image);

/* Appends a symbol for each function. Returns whether there was any. */
bool go_table_add_symbols(const struct image *image, struct symbols *symbols);
