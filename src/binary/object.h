/*
 * An object file is linked in memory when it is opened: its sections get addresses and its
 * relocations are applied, to a private copy. From then on its code, CFI and DWARF read as those of
 * a program do. What only a real link can resolve is remembered by name.
 */
#pragma once

#include "binary/image.h"

/* The relocation of a field among the `size` bytes at `address`, or NULL. */
const struct relocation *object_relocation_in(const struct image *image, link_addr address,
                                              uint64_t size);

/* Bytes of the image as they are stored, which in an object is before relocation. */
struct bytes object_stored_bytes(const struct image *image, struct bytes linked);

/* What to take from an address to get the one that objdump shows: 0 unless in an object. */
link_addr object_section_start(const struct image *image, link_addr address);

/* A step of opening an image. */
void object_link(struct image *image);
