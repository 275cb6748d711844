/*
 * Finding the separate file that holds a stripped image's symbols and DWARF. Private to this
 * folder.
 *
 * The search is gdb's: by build ID under /usr/lib/debug, then by the name in .gnu_debuglink, and
 * last from the servers in DEBUGINFOD_URLS if that is set. A file is used only if its build ID, or
 * failing that its checksum, proves that it belongs to the image.
 */
#pragma once

#include "binary/image.h"

/* The image itself if it has DWARF, else its debug file, which it owns, else NULL. */
struct image *debug_file_of(struct image *image);

/* Opens the file with this build ID, trying `path` first. The caller owns it. NULL if none is. */
struct image *debug_file_open(struct image *user, struct bytes build_id, const char *path);
