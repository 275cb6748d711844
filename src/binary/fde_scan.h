/* Listing the FDEs of a section, which libdw can only search. Private to this folder. */
#pragma once

#include "binary/frames.h"
#include "binary/sections.h"

/* Appends those that cover code of the image. False if the section is damaged at some point. */
bool fde_scan(const struct image *image, const struct section *section, bool is_eh_frame,
              fde_vector *fdes);

/* Reads a pointer in a DW_EH_PE encoding. `origin` is the address of the cursor's first byte. */
link_addr encoded_pointer(struct cursor *cursor, uint8_t encoding, link_addr origin);
