/*
 * A library is all the code in the files that a command was given, as modules: one for a program,
 * a shared library or an object, and one for each member of an archive. Zero is an empty library.
 */
#pragma once

#include "code/module.h"

struct library {
    const char *name; /* For messages: the first file's path, unless the caller knows better. */
    VECTOR(struct module *) modules;
    size_t bitcode_members;             /* Left for link-time optimisation: not machine code. */
    VECTOR(struct bytes) rust_metadata; /* Of each rlib. */
    VECTOR(struct mapped_file) mappings;
    struct warnings warnings;
};

/* A member that cannot be read is a warning, unless no member can. */
struct error *library_add_file(struct library *library, const char *path);

/* Adds the library's warnings and those that its modules have gathered so far. */
void library_report_warnings(const struct library *library, struct warnings *warnings);

void library_deinit(struct library *library);
