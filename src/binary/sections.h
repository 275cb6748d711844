/* An image's ELF sections, loaded or not. Private to this folder. */
#pragma once

#include "binary/image.h"

#include <gelf.h>

struct section {
    Elf_Scn *handle; /* NULL before the first. */
    GElf_Shdr header;
    const char *name;
};

/* Steps to the next section: `for (struct section s = {0}; section_next(image, &s);)`. */
bool section_next(const struct image *image, struct section *section);

bool section_at_index(const struct image *image, size_t index, struct section *section);

/* Finds a section that has content. `.debug_x` also finds `.zdebug_x`. */
bool section_named(const struct image *image, const char *name, struct section *section);

/* The content as it is now, so decompressed once section_decompress has run. */
struct bytes section_bytes(const struct section *section);

/* Does nothing to a plain section. A failure is added to the image's warnings. */
bool section_decompress(struct image *image, struct section *section);
