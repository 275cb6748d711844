/* libdw's handle on the DWARF of one file. Private to this folder. */
#pragma once

#include "binary/image.h"

#include <elfutils/libdw.h>

/*
 * The DWARF in `owner`, which is `image` or its debug file, and which keeps the handle. NULL, with
 * a warning on `image`, if it cannot be read.
 */
Dwarf *dwarf_handle_of(struct image *image, struct image *owner);
