/*
 * The members of a static archive or an rlib, in GNU's or BSD's variant of the format. libelf reads
 * archives too, but not thin ones, whose members are files of their own.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"

struct archive_member {
    const char *name;   /* In a thin archive, a path from the archive's folder. */
    struct bytes bytes; /* None in a thin archive. */
};

/* Zero is an empty archive. It points into the file's bytes. */
struct archive {
    bool thin;
    VECTOR(struct archive_member) members;
    struct arena arena;
};

/* On failure, `archive` holds the members before the damage. */
struct error *archive_read(struct archive *archive, struct bytes file, const char *path);
void archive_deinit(struct archive *archive);
