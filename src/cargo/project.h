/*
 * A Cargo project, as the files of machine code that were built from it: programs, examples and
 * libraries, for this machine's kind of target. Nothing is ever built.
 *
 * The root of a workspace stands for all its members, and a member's folder for that member.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Zero is an empty list. */
struct cargo_artefacts {
    string_vector paths;
    const char *folder; /* Such as `target/release`, for messages. */
    struct arena arena;
};

/* Whether the path is meant as a project: it is a folder, or is named Cargo.toml. */
bool cargo_is_project(const char *path);

/* Fails if nothing was built with the profile. Warns of what is missing or out of date. */
struct error *cargo_find_artefacts(const char *project, const char *profile,
                                   struct cargo_artefacts *artefacts, struct warnings *warnings);
void cargo_artefacts_deinit(struct cargo_artefacts *artefacts);
